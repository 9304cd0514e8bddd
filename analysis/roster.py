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
        who = self.annotator
        return self.status == "finished" and who.kind == PERSON and bool(who.participant)


def roster(study: Study) -> list[Record]:
    """List the annotators' records. Those who are flagged and not yet excluded come first."""
    held = study.tickets.filter(state=OPEN, expires_at__gt=timezone.now())
    working = set(held.values_list("annotator", flat=True))
    people = Annotator.objects.of(study).filter(kind__in=(PERSON, SIMULATED)).order_by("-pk")
    records = {each.pk: Record(each, _status(each, working)) for each in people}
    columns = ("annotator", "question", "question__task", "question__origin", "criterion", "value", "seconds")
    rows = counted_answers(study, Purpose.SCREENING).values_list(*columns).iterator(10_000)
    names = ["who", "question", "task", "origin", "criterion", "value", "seconds"]
    answers = pd.DataFrame(rows, columns=names)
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
    if annotator.finished_at:
        return "finished"
    return "left" if annotator.token_digest else "imported"


def _add_pace(records: dict[int, Record], questions: pd.DataFrame) -> None:
    times = questions.groupby("who")["seconds"].agg(["size", "median", "sum"])
    for who, (count, median, total) in times.iterrows():
        records[who].questions, records[who].minutes = int(count), total / 60
        records[who].median_seconds = median if np.isfinite(median) else None
    fast = screening.too_fast(*(questions[name].to_numpy() for name in ("who", "task", "seconds")))
    _flag(records, fast, "too fast")


def _add_gold(study: Study, records: dict[int, Record], answers: pd.DataFrame) -> None:
    expected = dict(Question.objects.filter(study=study, origin=GOLD).values_list("pk", "expected"))
    marks: dict[int, Counter[bool]] = defaultdict(Counter)
    for _, who, question, criterion, value in answers[["who", "question", "criterion", "value"]].itertuples():
        if right := (expected[question] or {}).get(criterion):
            marks[who][value in right] += 1
    for who, tally in marks.items():
        records[who].gold, records[who].gold_right = tally.total(), tally[True]
        if tally.total() >= FEWEST_GOLD and tally[True] / tally.total() < study.plan.gold_accuracy:
            records[who].flags.append("failed gold")


def _add_distance(records: dict[int, Record], answers: pd.DataFrame) -> None:
    question = answers.groupby(["question", "criterion"]).ngroup().to_numpy()
    who, task, value = (answers[name].to_numpy() for name in ("who", "task", "value"))
    _flag(records, screening.far_from_the_rest(who, task, question, value), "far from the others")


def _flag(records: dict[int, Record], checked: list[screening.Checked], flag: str) -> None:
    for each in checked:
        if each.flagged:
            records[each.who].flags.append(flag)


def bonus(study: Study, record: Record) -> Decimal:
    """Add up the bonus for every question answered, gold included. Someone who left keeps what they earned."""
    if record.annotator.excluded or record.annotator.kind != PERSON:
        return Decimal("0.00")
    earned = Decimal(str(study.plan.bonus_per_answer)) * record.questions
    return earned.quantize(Decimal("0.01"), ROUND_HALF_UP)


def approvals(study: Study) -> str:
    """List participants' ids, one a line, as a platform's bulk approval takes them."""
    return "".join(f"{each.annotator.participant}\n" for each in roster(study) if each.approved)


def bonuses(study: Study) -> str:
    """Write `id,amount` lines with no header, as Prolific's bulk bonus payment takes them."""
    amounts = ((each.annotator.participant, bonus(study, each)) for each in roster(study))
    return "".join(f"{participant},{amount}\n" for participant, amount in amounts if participant and amount)


def export_participants(study: Study) -> Export:
    """Export the key to the pseudonyms."""
    columns = ["annotator", "participant", "submission", "name", "kind", "status", "questions", "minutes"]
    columns += ["gold_right", "gold", "flags", "exclusion_reason", "approve", "bonus"]

    def row(record: Record) -> list[object]:
        who, flags = record.annotator, "; ".join(record.flags)
        identity = (who.code, who.participant, who.submission, who.name, who.kind)
        work = (record.status, record.questions, round(record.minutes, 1), record.gold_right, record.gold)
        return [*identity, *work, flags, who.exclusion_reason, record.approved, float(bonus(study, record))]

    return Export(columns, map(row, roster(study)))
