"""A study's marked errors as a spans file."""

from collections import Counter
from collections.abc import Iterator, Sequence

from annotation.exporting.tables import answers_with_extras
from annotation.files.answers import AnswerRow, as_rows
from annotation.files.facts import Columns
from annotation.files.writing import Export
from annotation.models import Study
from annotation.vocabulary import SPANS

_OF_SPAN = (
    "annotator",
    "item",
    "caption",
    "start",
    "end",
    "label",
    "system",
    "image",
    "marked_text",
    "missing",
)
#: Each row of an answer repeats these.
_OF_ANSWER = (
    *("reason", "criterion", "origin", "seconds", "hidden_seconds", "reason_seconds", "late", "answered_at"),
    *("annotator_kind", "excluded", "exclusion_reason"),
)
COLUMNS = (*_OF_SPAN, *_OF_ANSWER, "answer_number")


def export_spans(study: Study, *, names: bool = False, viewer: bool = False) -> Export:
    span_rows = SpanRows()

    def lay_out(part: Columns, others: list[list[str | None]]) -> list[Sequence[object]]:
        answers = zip(as_rows(part), *others, strict=True)
        rows = [[*row, *cells] for answer, *cells in answers for row in span_rows(answer)]
        return [*zip(*rows, strict=True)]

    return answers_with_extras(study, COLUMNS, lay_out, names=names, task=SPANS, viewer=viewer)


class SpanRows:
    """Lays out one file's answers, and numbers those that a reader could not otherwise tell apart."""

    def __init__(self) -> None:
        self._seen = Counter[tuple[str, ...]]()

    def __call__(self, answer: AnswerRow) -> Iterator[list[object]]:
        """Yield a row for each span, or one with no start if nothing was marked. Other tasks' answers have none."""
        if (marks := answer.marks) is None:
            return
        identity = (answer.annotator, answer.item_a, answer.criterion, answer.origin, answer.answered_at)
        self._seen[identity] += 1
        shared = [marks.missing, *(getattr(answer, name) for name in _OF_ANSWER), self._seen[identity]]
        for span in marks.spans or [None]:
            where = span or (None, None, "")
            text = marks.caption[span.start : span.end] if span else ""
            yield [
                answer.annotator,
                answer.item_a,
                marks.caption,
                *where,
                answer.system_a,
                answer.image_a,
                text,
                *shared,
            ]
