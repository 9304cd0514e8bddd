"""What a study's judges have done."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from annotation.files.writing import Export
from annotation.models import Annotator, Study
from annotation.vocabulary import MODEL
from captioning.models import Call, Spending

_COLUMNS = ("annotator", "annotator_kind", "criterion", "first_item", "second_item", "state", "text")


def judges(study: Study) -> QuerySet[Annotator]:
    return Annotator.objects.of(study).filter(kind=MODEL).order_by("pk")


@dataclass(frozen=True)
class CallCounts:
    annotator: str
    annotator_kind: str
    answers: int
    malformed: int
    refused: int
    unanswered: int


def count_calls(judge: Annotator) -> CallCounts:
    calls = dict(judge.calls.values_list("state").annotate(Count("pk")))
    dropped = (calls.get(state, 0) for state in (Call.State.MALFORMED, Call.State.REFUSED, Call.State.SENT))
    return CallCounts(judge.code, judge.kind, judge.answers.count(), *dropped)


def requests_made(study: Study) -> int:
    return Spending.objects.filter(study=study).values_list("requests", flat=True).first() or 0


def export_calls(study: Study) -> Export:
    calls = Call.objects.filter(judge__study=study).order_by("pk")
    rows = calls.values_list(
        "judge__code", "judge__kind", "criterion", "first__code", "second__code", "state", "text", "scores"
    )
    padded = ([*cells, *scores, None, None][: len(cells) + 2] for *cells, scores in rows.iterator())
    return Export([*_COLUMNS, "first_score", "second_score"], padded)
