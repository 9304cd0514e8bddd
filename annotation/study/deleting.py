"""Delete a study. One transaction hides it; its rows and files follow, and any later run can finish those."""

from dataclasses import dataclass
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from annotation.images.storage import display_path, original_path
from annotation.importing.batches import ROWS_PER_TRANSACTION
from annotation.importing.history import counted
from annotation.importing.undone_files import unused_files
from annotation.models import Annotator, Answer, Image, Item, Study
from annotation.study.locks import claim, sole_use_of_images
from annotation.study.unfinished import DELETING, HIDDEN, hidden_slug
from annotation.study.wiping import wiping
from annotation.vocabulary import PERSON
from jobs.discarding import delete_discarded
from jobs.models import Job
from jobs.queueing import cancel

#: Sent with `study` before its rows go, and again if that is interrupted, so that other apps delete its files.
deleting = Signal()


@dataclass(frozen=True)
class Contents:
    items: int
    people: int
    answers: int
    #: Those of the answers that people gave here, and that no file can bring back.
    collected: int

    def __str__(self) -> str:
        return (
            f"{counted(self.items, 'item')}, {counted(self.people, 'annotator')} and "
            f"{counted(self.answers, 'answer')}, of which people gave {self.collected:,} here"
        )


def contents(study: Study) -> Contents:
    answers = Answer.objects.of(study).filter(revision=0)
    return Contents(
        items=Item.objects.of(study).count(),
        people=Annotator.objects.of(study).count(),
        answers=answers.count(),
        collected=answers.filter(ticket__isnull=False, annotator__kind=PERSON).count(),
    )


def delete_study(study: Study) -> None:
    """Delete the study for good, with the files that no other study uses."""
    with claim(hidden := hidden_slug(DELETING)):
        with transaction.atomic():
            Study.lock(study.pk)
            # The title keeps its name, by which a second run of the command knows it.
            Study.objects.filter(pk=study.pk).update(slug=hidden, title=study.slug, state=Study.State.CLOSED)
            study.members.all().delete()
            study.annotators.update(token_digest=None)
            study.invitations.all().delete()
            for job in Job.objects.filter(subject=study.subject, state__in=Job.ACTIVE):
                cancel(job)
        remove(study)


def is_being_deleted(slug: str) -> bool:
    return Study.objects.filter(slug__startswith=DELETING, title=slug).exists()


def remove_abandoned(**_: Any) -> None:
    """Remove the hidden studies that no process is at work on."""
    for study in Study.objects.filter(slug__startswith=HIDDEN).defer("settings"):
        with claim(study.slug) as free:
            # Its builder may have finished it just before letting go.
            if free and Study.objects.filter(pk=study.pk, slug=study.slug).exists():
                remove(study)


def remove(study: Study) -> None:
    """Remove a hidden study. Its images wait for a later call while another import may be about to use them."""
    with wiping():
        deleting.send(None, study=study)
        Job.objects.filter(subject=study.subject).delete()
        for rows in (study.answers, study.tickets, study.questions, study.annotators, study.items):
            _delete_in_parts(rows.all())
        if _free_images(study):
            Study.objects.filter(pk=study.pk).delete()
    delete_discarded()


def _delete_in_parts(rows: QuerySet[Any]) -> None:
    while some := [*rows.values_list("pk", flat=True)[:ROWS_PER_TRANSACTION]]:
        rows.model._default_manager.filter(pk__in=some).delete()


def _free_images(study: Study) -> bool:
    """Delete the files that only this study uses, and say whether that is done."""
    others = Image.objects.exclude(study=study).values("digest")
    own = study.images.exclude(digest="").exclude(digest__in=others)
    with sole_use_of_images() as is_alone:
        digests = sorted({*own.values_list("digest", flat=True), *unused_files(study)})
        if not is_alone:
            return not digests
        for digest in digests:
            # The original goes first, since it vouches for its display copy.
            default_storage.delete(original_path(digest))
            default_storage.delete(display_path(digest))
        # Two studies that are deleted together must not each leave a file to the other.
        study.images.update(digest="")
    return True
