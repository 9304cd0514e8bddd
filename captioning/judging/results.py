"""A study's judges, and how many requests they have made."""

from django.db.models import QuerySet

from annotation.models import Annotator, Study
from annotation.vocabulary import MODEL
from captioning.models import Spending


def judges(study: Study) -> QuerySet[Annotator]:
    return Annotator.objects.of(study).filter(kind=MODEL).order_by("pk")


def requests_made(study: Study) -> int:
    return Spending.objects.filter(study=study).values_list("requests", flat=True).first() or 0
