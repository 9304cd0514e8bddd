"""What a study's judges have done."""

from typing import Any

from django.db.models import Count, QuerySet

from annotation.files.writing import Export
from annotation.models import Annotator, Study
from annotation.vocabulary import MODEL
from captioning.models import Call, Spending

_COLUMNS = ("annotator", "annotator_kind", "criterion", "first_item", "second_item", "state", "text")


def judges(study: Study) -> QuerySet[Annotator]:
    return Annotator.objects.of(study).filter(kind=MODEL).order_by("pk")


def count_calls(judge: Annotator) -> dict[str, Any]:
    calls = dict(judge.calls.values_list("state").annotate(Count("pk")))
    return {
        "annotator": judge.code,
        "annotator_kind": judge.kind,
        "answers": judge.answers.count(),
        "malformed": calls.get(Call.State.MALFORMED, 0),
        "refused": calls.get(Call.State.REFUSED, 0),
        "unanswered": calls.get(Call.State.SENT, 0),
    }


def requests_made(study: Study) -> int:
    return Spending.objects.filter(study=study).values_list("requests", flat=True).first() or 0


def export_calls(study: Study) -> Export:
    calls = Call.objects.filter(judge__study=study).order_by("pk")
    rows = calls.values_list(
        "judge__code", "judge__kind", "criterion", "first__code", "second__code", "state", "text", "scores"
    )
    return Export(
        [*_COLUMNS, "first_score", "second_score"],
        ([*row[:-1], *[*row[-1], None, None][:2]] for row in rows.iterator()),
    )
