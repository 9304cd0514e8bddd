"""Exclude, restore and erase annotators."""

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Q
from django.dispatch import Signal

from annotation.models import Annotator, Decision, Study
from annotation.study.places import hold_places
from annotation.vocabulary import AUTOMATIC
from jobs.errors import UserError

#: Sent with `study` once a person has been erased, so that files made from their answers go too.
erased = Signal()


def find_person(study: Study, who: str) -> Annotator:
    """By pseudonym, by id on the crowd platform, or by the name that they typed."""
    people = Annotator.objects.of(study).exclude(kind=AUTOMATIC)
    found = list(people.filter(code=who)) or list(
        people.filter(Q(participant=who) | Q(name=who)) if who else []
    )
    if len(found) != 1:
        raise UserError(
            f"{len(found) or 'No'} annotators of {study.slug} go by {who!r}. Give one's pseudonym."
        )
    return found[0]


@transaction.atomic
def set_excluded(annotator: Annotator, excluded: bool, reason: str, user: User | None = None) -> None:
    """Nothing is deleted. What an excluded person held is dealt again."""
    if not (reason := " ".join(reason.replace("\0", " ").split())):
        raise UserError("Give the reason. It is kept, and the report prints that of an exclusion.")
    Study.lock(annotator.study_id)
    other_way = Annotator.objects.filter(pk=annotator.pk, excluded=not excluded)
    if other_way.update(excluded=excluded, exclusion_reason=reason if excluded else ""):
        hold_places(annotator, not excluded)
        Decision.objects.create(annotator=annotator, excluded=excluded, reason=reason, made_by=user)


def erase(annotator: Annotator) -> int:
    """Delete a person and all that they gave, for good. Returns how many answers that was."""
    study, sqlite = annotator.study, connection.vendor == "sqlite"
    if sqlite:
        # Otherwise deleted rows stay readable in the file's free pages.
        connection.cursor().execute("PRAGMA secure_delete = ON")
    with transaction.atomic():
        Study.lock(study.pk)
        hold_places(annotator, False)
        answers = annotator.answers.all().delete()[0]
        annotator.delete()
    erased.send(None, study=study)
    if sqlite and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return answers
