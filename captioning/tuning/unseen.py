"""Which images a finished run learned from or chose its step on, and which it held out."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation.importing.history import ITEMS
from annotation.importing.undone_files import noted_files
from annotation.models import Image, Study
from captioning.core.splits import Split
from captioning.tuning.images import split_study
from captioning.tuning.runs import jobs_of_run, split_path
from jobs.errors import UserError
from jobs.models import Job


@dataclass(frozen=True)
class ImageUse:
    """Images go by their content hash."""

    seen: set[str]
    held_out: list[str]
    #: If the split is lost, every image that is not known to have been held out counts as seen.
    is_exact: bool


def keep_split(job: Job, split: Split) -> None:
    """Store the run's split apart from its checkpoints, which go when it finishes."""
    default_storage.delete(split_path(job))
    default_storage.save(split_path(job), ContentFile(json.dumps(split._asdict()).encode()))


def image_use(study: Study, job: Job) -> ImageUse:
    shown = [each["image"] for each in job.result["examples"]]
    digests = dict(Image.objects.of(study).filter(pk__in=shown).values_list("pk", "digest"))
    examples = [digests.get(each, "") for each in shown]
    if split := _stored_split(job) or _repeated_split(study, job, examples):
        return ImageUse({*split.training, *split.validation}, split.held_out, is_exact=True)
    # Replacing an import can give an image's row another file.
    held_out = [] if _was_undone(study, job.finished_at) else [*filter(None, examples)]
    ever = {*study.images.values_list("digest", flat=True), *noted_files(study)}
    return ImageUse(ever - {*held_out}, held_out, is_exact=False)


def _stored_split(job: Job) -> Split | None:
    with suppress(FileNotFoundError, ValueError), default_storage.open(split_path(job)) as file:
        return Split(**json.load(file))
    return None


def _repeated_split(study: Study, job: Job, examples: list[str]) -> Split | None:
    """Split the study as it stood when the run began, for a release that stored no split.

    That counts only if it gives the run's numbers of images, and begins with the held-out ones that the run shows.
    """
    times = jobs_of_run(study, job).values_list("started_at", "created_at")
    for then in (moment for pair in times for moment in pair if moment):
        if _was_undone(study, then):
            continue
        try:
            split = split_study(study, job.arguments["options"], as_of=then)
        except UserError:
            continue
        if split.sizes == job.result["images"] and split.held_out[: len(examples)] == examples:
            return split
    return None


def _was_undone(study: Study, then: datetime | None) -> bool:
    """Say whether an import of items that stood at that time has since been undone."""
    return study.batches.filter(kind=ITEMS, touched_at__lte=then, undone_at__gt=then).exists()
