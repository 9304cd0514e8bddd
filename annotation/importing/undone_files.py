"""Remember the image files that undone imports had stored, so that deleting the study frees them too."""

from collections.abc import Collection

from annotation.importing.removing import in_parts
from annotation.models import Batch, Image, Overlap, Study

_TABLE = "File"


def note_files(batch: Batch, images: Collection[int]) -> None:
    """Note the files of these images, whose rows are about to stop naming them."""
    for some in in_parts(images):
        stored = Image.objects.filter(pk__in=some).exclude(digest="")
        if digests := [*stored.values_list("digest", flat=True)]:
            Overlap.objects.create(batch=batch, table=_TABLE, rows={"digests": digests})


def _notes(study: Study) -> list[list[str]]:
    notes = Overlap.objects.filter(batch__study=study, table=_TABLE).values_list("rows", flat=True)
    return [rows["digests"] for rows in notes]


def noted_files(study: Study) -> set[str]:
    return {digest for digests in _notes(study) for digest in digests}


def unused_files(study: Study) -> set[str]:
    """Find the hashes of the noted files that no other study's image has."""
    unused: set[str] = set()
    for digests in _notes(study):
        used = Image.objects.exclude(study=study).filter(digest__in=digests)
        unused |= {*digests} - {*used.values_list("digest", flat=True)}
    return unused
