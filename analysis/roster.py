"""Each annotator's record in a study, with the grounds for a closer look, and the files for paying them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
from django.utils import timezone

from analysis.stats import screening
from annotation.files.writing import Export
from annotation.models import Annotator, Question, Study
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.vocabulary import GOLD, OPEN, PERSON, SIMULATED

#: Fewer would flag careful people for one slip. Each criterion of a question counts.
FEWEST_GOLD = 4


@dataclass
class Record:
    annotator: Annotator
    #: "excluded", "finished", "working", "left" or "imported".
    status: str
    questions: int = 0
    median_seconds: float | None = None
    minutes: float = 0
    gold: int = 0
    gold_right: int = 0
    flags: list[str] = field(default_factory=list)

    @property
    def approved(self) -> bool:
        return (
            self.status == "finished" and self.annotator.kind == PERSON and bool(self.annotator.participant)
        )


def roster(study: Study) -> list[Record]:
    """Those who are flagged and not yet excluded come first."""
    working = set(
        study.tickets.filter(state=OPEN, expires_at__gt=timezone.now()).values_list("annotator", flat=True)
    )
    people = Annotator.objects.of(study).filter(kind__in=(PERSON, SIMULATED)).order_by("-pk")
    records = {each.pk: Record(each, _status(each, working)) for each in people}
    columns = ("annotator", "question", "question__task", "question__origin", "criterion", "value", "seconds")
    rows = counted_answers(study, Purpose.SCREENING).values_list(*columns).iterator(10_000)
    answers = pd.DataFrame(
        rows, columns=["who", "question", "task", "origin", "criterion", "value", "seconds"]
    )
    answers = answers[answers["who"].isin(records)].astype({"seconds": float, "value": float})
    if len(answers):
        _add_pace(records, answers.drop_duplicates(["who", "question"]))
        _add_gold(study, records, answers[answers["origin"] == GOLD])
        counted = answers["who"].isin([pk for pk, each in records.items() if not each.annotator.excluded])
        _add_distance(records, answers[(answers["origin"] != GOLD) & counted])
    return sorted(records.values(), key=lambda each: not each.flags or each.annotator.excluded)


def _status(annotator: Annotator, working: set[int]) -> str:
    if annotator.excluded:
        return "excluded"
    if annotator.pk in working:
        return "working"
    return "finished" if annotator.finished_at else "left" if annotator.token_digest else "imported"


def _add_pace(records: dict[int, Record], questions: pd.DataFrame) -> None:
    for who, (count, median, total) in (
        questions.groupby("who")["seconds"].agg(["size", "median", "sum"]).iterrows()
    ):
        records[who].questions, records[who].minutes = int(count), total / 60
        records[who].median_seconds = median if np.isfinite(median) else None
    fast = screening.too_fast(*(questions[name].to_numpy() for name in ("who", "task", "seconds")))
    for who in fast.index[fast["flagged"]]:
        records[who].flags.append("too fast")


def _add_gold(study: Study, records: dict[int, Record], answers: pd.DataFrame) -> None:
    expected = dict(Question.objects.filter(study=study, origin=GOLD).values_list("pk", "expected"))
    marks: dict[int, Counter[bool]] = defaultdict(Counter)
    for who, question, criterion, value in answers[["who", "question", "criterion", "value"]].itertuples(
        index=False
    ):
        if right := (expected[question] or {}).get(criterion):
            marks[who][value in right] += 1
    for who, tally in marks.items():
        records[who].gold, records[who].gold_right = tally.total(), tally[True]
        if tally.total() >= FEWEST_GOLD and tally[True] / tally.total() < study.plan.gold_accuracy:
            records[who].flags.append("failed gold")


def _add_distance(records: dict[int, Record], answers: pd.DataFrame) -> None:
    question = answers.groupby(["question", "criterion"]).ngroup().to_numpy()
    far = screening.far_from_the_rest(
        answers["who"].to_numpy(), answers["task"].to_numpy(), question, answers["value"].to_numpy()
    )
    for who in far.index[far["flagged"].astype(bool)]:
        records[who].flags.append("far from the others")


def bonus(study: Study, record: Record) -> Decimal:
    """For every question answered, gold included. Someone who left keeps what they earned."""
    if record.annotator.excluded or record.annotator.kind != PERSON:
        return Decimal("0.00")
    return (Decimal(str(study.plan.bonus_per_answer)) * record.questions).quantize(
        Decimal("0.01"), ROUND_HALF_UP
    )


def approvals(study: Study) -> str:
    """Participants' ids, one a line, as a platform's bulk approval takes them."""
    return "".join(f"{each.annotator.participant}\n" for each in roster(study) if each.approved)


def bonuses(study: Study) -> str:
    """`id,amount` lines with no header, as Prolific's bulk bonus payment takes them."""
    amounts = ((each.annotator.participant, bonus(study, each)) for each in roster(study))
    return "".join(f"{participant},{amount}\n" for participant, amount in amounts if participant and amount)


def export_participants(study: Study) -> Export:
    """The key to the pseudonyms."""
    columns = ("annotator", "participant", "submission", "name", "kind", "status", "questions", "minutes")
    rows = (
        [
            *(who.code, who.participant, who.submission, who.name, who.kind, each.status, each.questions),
            *(
                round(each.minutes, 1),
                each.gold_right,
                each.gold,
                "; ".join(each.flags),
                who.exclusion_reason,
            ),
            *(each.approved, float(bonus(study, each))),
        ]
        for each in roster(study)
        for who in [each.annotator]
    )
    return Export([*columns, "gold_right", "gold", "flags", "exclusion_reason", "approve", "bonus"], rows)
