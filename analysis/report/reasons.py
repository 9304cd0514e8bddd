"""How many answers came with a reason, and how long those took to type."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from analysis.report.answer_table import AnswerTable
from annotation.files.answers import AnswerRow
from annotation.study.purposes import Purpose

#: A report quotes this many. The answers export has them all.
MOST_QUOTED = 50


@dataclass(frozen=True)
class Reason:
    task: str
    items: list[str]
    text: str


@dataclass(frozen=True)
class Reasons:
    given: int
    #: A person's answers to one question count once, whatever their criteria.
    answers: int
    median_words: float
    median_typing_seconds: float | None
    total_typing_seconds: float | None
    first_given: list[Reason]


def reasons(rows: Iterable[AnswerRow]) -> Reasons | None:
    """Count the reasons of annotators who are not excluded. Returns None if there are none."""
    table = AnswerTable.of(rows)
    if not any(table.columns["reason"]):
        return None
    objection = Purpose.PROGRESS.value.objection
    counted = [row for row in table if not objection(row.origin, row.annotator_kind, row.excluded)]
    given = [*{(*_asked(row), row.reason): row for row in counted if row.reason}.values()]
    if not given:
        return None
    seconds = [row.reason_seconds for row in given if row.reason_seconds is not None]
    return Reasons(
        given=len({*map(_asked, given)}),
        answers=len({*map(_asked, counted)}),
        median_words=median(len(row.reason.split()) for row in given),
        median_typing_seconds=median(seconds) if seconds else None,
        total_typing_seconds=sum(seconds) if seconds else None,
        first_given=[
            Reason(row.task, [*filter(None, (row.item_a, row.item_b))], row.reason)
            for row in given[:MOST_QUOTED]
        ],
    )


def _asked(row: AnswerRow) -> tuple[str, ...]:
    return (row.annotator, row.task, *sorted((row.item_a, row.item_b)))
