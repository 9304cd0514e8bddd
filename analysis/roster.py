"""Each annotator's record in a study, with the grounds for a closer look."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
from django.db.models import QuerySet
from django.utils import timezone

from analysis.pace import pace_by_person
from analysis.pay.earnings import can_earn
from analysis.stats import screening
from annotation.files.marks import StoredMarks
from annotation.models import Annotator, Item, Question, Study, Submission
from annotation.plan.durations import reading_words
from annotation.questionnaire.people import screened_out
from annotation.study.counting import counted_answers
from annotation.study.names import Disclosure
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES
from annotation.vocabulary import GOLD, OPEN, PERSON, SIMULATED, SPANS

#: Fewer would flag careful people for one slip. Each criterion of a question counts.
FEWEST_GOLD = 4
TOO_FAST, FAILED_GOLD, FAR_FROM_OTHERS = FLAGS = ("too fast", "failed gold", "far from the others")
_CHARACTERS_A_WORD = 6
#: The columns of the answers' frame, and the fields that fill them.
_COLUMNS = {
    "who": "annotator",
    "question": "question",
    "task": "question__task",
    "origin": "question__origin",
    "item_a": "question__item_a",
    "item_b": "question__item_b",
    **{name: name for name in ("pk", "criterion", "value", "seconds", "reason_seconds")},
}


@dataclass(kw_only=True)
class Work:
    """What takes reading all of a study's answers. It names nobody, so it can be stored."""

    questions: int = 0
    median_seconds: float | None = None
    minutes: float = 0
    gold: int = 0
    gold_right: int = 0
    flags: list[str] = field(default_factory=list)


@dataclass
class Record(Work):
    annotator: Annotator
    #: "excluded", "screened out", "finished", "nothing left", "working", "left" or "imported".
    status: str

    @property
    def approved(self) -> bool:
        """Whether they have earned the reward. It stays earned if their answers are removed later."""
        return self.status == "finished" and can_earn(self.annotator)


@dataclass
class Described(Work):
    """A record as one reader may see it."""

    number: int
    annotator: str
    kind: str
    status: str
    exclusion_reason: str


def _people(study: Study) -> QuerySet[Annotator]:
    return Annotator.objects.of(study).filter(kind__in=(PERSON, SIMULATED))


def roster(study: Study, work: dict[int, Work] | None = None) -> list[Record]:
    """List the annotators' records, those who are flagged and not yet excluded first. `work` spares counting it."""
    work = work_by_person(study) if work is None else work
    held = study.tickets.filter(state=OPEN, expires_at__gt=timezone.now())
    working, screened = set(held.values_list("annotator", flat=True)), screened_out(study)
    outcomes = _outcomes(study)
    records = [
        Record(each, _status(each, working, screened, outcomes[each.pk]), **vars(work.get(each.pk) or Work()))
        for each in _people(study).order_by("-pk")
    ]
    return sorted(records, key=lambda each: not each.flags or each.annotator.excluded)


def describe(record: Record, reader: Disclosure) -> Described:
    who = record.annotator
    work = {each.name: getattr(record, each.name) for each in fields(Work)}
    reason = reader.private(who.exclusion_reason)
    return Described(who.pk, reader.code(who.code), who.kind, record.status, reason, **work)


def work_by_person(study: Study) -> dict[int, Work]:
    excluded = dict(_people(study).values_list("pk", "excluded"))
    records = {pk: Work() for pk in excluded}
    rows = counted_answers(study, Purpose.SCREENING).values_list(*_COLUMNS.values()).iterator(10_000)
    answers = pd.DataFrame(rows, columns=[*_COLUMNS])
    numbers = dict.fromkeys(("item_b", "value", "seconds", "reason_seconds"), float)
    answers = answers[answers["who"].isin(records)].astype(numbers)
    if len(answers):
        _add_pace(study, records, answers.sort_values("pk").drop_duplicates(["who", "question"]))
        _add_gold(study, records)
        counted = answers["who"].isin([pk for pk in records if not excluded[pk]])
        # One person marks a phrase where another marks its two words, so counts of spans do not compare.
        comparable = (answers["origin"] != GOLD) & (answers["task"] != SPANS)
        _add_distance(records, answers[comparable & counted])
    return records


def times_by_person(study: Study) -> dict[int, Work]:
    """Count each person's questions and time, which is all that pay needs. No answer is fetched."""
    paces = pace_by_person(study)
    people = _people(study).values_list("pk", flat=True)
    return {pk: Work(**paces[pk]._asdict()) if pk in paces else Work() for pk in people}


def brought_up_to_date(study: Study, earlier: dict[int, Work]) -> dict[int, Work]:
    """Count each person's own figures again. The flags that compare them with everyone else stay as they were."""
    records = times_by_person(study)
    _add_gold(study, records)
    for pk in records.keys() & earlier.keys():
        flags = {*earlier[pk].flags} - {FAILED_GOLD} | {*records[pk].flags}
        records[pk].flags = sorted(flags, key=FLAGS.index)
    return records


def _outcomes(study: Study) -> dict[int, set[str]]:
    """Collect the outcomes of each annotator's submissions."""
    outcomes: dict[int, set[str]] = defaultdict(set)
    for who, outcome in study.submissions.exclude(outcome="").values_list("annotator", "outcome"):
        outcomes[who].add(outcome)
    return outcomes


def _status(annotator: Annotator, working: set[int], screened: set[int], outcomes: set[str]) -> str:
    if annotator.excluded:
        return "excluded"
    if annotator.pk in screened:
        return "screened out"
    if annotator.pk in working:
        return "working"
    # Someone who came in a bundle has no submissions.
    if Submission.Outcome.FINISHED in outcomes or (annotator.finished_at and not annotator.token_digest):
        return "finished"
    if outcomes == {Submission.Outcome.NOTHING_LEFT}:
        return "nothing left"
    return "left" if annotator.token_digest else "imported"


def _add_pace(study: Study, records: dict[int, Work], questions: pd.DataFrame) -> None:
    times = questions.groupby("who")["seconds"].agg(["size", "median", "sum"])
    times["sum"] += questions.groupby("who")["reason_seconds"].sum()
    for who, (count, median, total) in times.iterrows():
        records[who].questions, records[who].minutes = int(count), total / 60
        records[who].median_seconds = median if np.isfinite(median) else None
    who, task, seconds = (questions[name].to_numpy() for name in ("who", "task", "seconds"))
    _flag(records, screening.too_fast(who, task, seconds, _words_shown(study, questions)), TOO_FAST)


def _words_shown(study: Study, questions: pd.DataFrame) -> np.ndarray:
    """Count the words of each question's captions. An imported item may have only its length, or not even that."""
    items = Item.objects.of(study).values_list("pk", "caption", "caption_length").iterator(10_000)
    words = {
        pk: reading_words(caption) or (length or 0) / _CHARACTERS_A_WORD for pk, caption, length in items
    }
    return (questions["item_a"].map(words) + questions["item_b"].map(words).fillna(0)).to_numpy(float)


def _add_gold(study: Study, records: dict[int, Work]) -> None:
    gold = Question.objects.filter(study=study, origin=GOLD)
    questions = {each.pk: each for each in gold}
    answers = counted_answers(study, Purpose.SCREENING).filter(question__in=gold)
    marks: dict[int, Counter[bool]] = defaultdict(Counter)
    for who, pk, criterion, value, marked in answers.values_list(
        "annotator", "question", "criterion", "value", "marks"
    ):
        if who in records and (right := judge_gold(questions[pk], criterion, value, marked)) is not None:
            marks[who][right] += 1
    for who, tally in marks.items():
        records[who].gold, records[who].gold_right = tally.total(), tally[True]
        if tally.total() >= FEWEST_GOLD and tally[True] / tally.total() < study.plan.gold_accuracy:
            records[who].flags.append(FAILED_GOLD)


def judge_gold(question: Question, criterion: str, value: float, marks: StoredMarks | None) -> bool | None:
    """Say whether an answer to a gold question is right. None if the question does not check this criterion."""
    expected = (question.expected or {}).get(criterion)
    # Only for spans is an empty list an answer: that nothing is wrong.
    if expected is None or not (expected or question.task == SPANS):
        return None
    return TASK_TYPES[question.task].is_right(expected, value, marks)


def _add_distance(records: dict[int, Work], answers: pd.DataFrame) -> None:
    question = answers.groupby(["question", "criterion"]).ngroup().to_numpy()
    who, task, value = (answers[name].to_numpy() for name in ("who", "task", "value"))
    _flag(records, screening.far_from_the_rest(who, task, question, value), FAR_FROM_OTHERS)


def _flag(records: dict[int, Work], checked: list[screening.Checked], flag: str) -> None:
    for each in checked:
        if each.flagged:
            records[each.who].flags.append(flag)
