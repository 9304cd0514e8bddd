"""Ask for a study of a finished run's captions against the untuned captioner's. The page and the command share this."""

import tempfile
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from django import forms
from django.contrib.auth.models import User
from django.core.files.base import File

from annotation.images.decoding import BadImage
from annotation.images.storage import content_hash
from annotation.importing.sources import open_source
from annotation.importing.uploads import keep
from annotation.models import Image, Study
from annotation.study.building import require_free
from annotation.study.creating import check_slug, checked_title
from captioning.extra import require
from captioning.kinds import COMPARE
from captioning.tuning.images import image_names
from captioning.tuning.runs import last_job_of_run
from captioning.tuning.unseen import ImageUse, image_use
from jobs.errors import UserError
from jobs.models import Job
from learning.forms import JobForm, Named
from learning.scheduling import queue_for

HELD_OUT, UNSEEN = "held_out", "unseen"
_MORE = "Import new images into the study and choose unseen, or give the command a --folder."


def finished_run(study: Study, number: int | None) -> Job:
    """Find the last job of the run that has this job, or of the latest run. Its adapter must change something."""
    job = last_job_of_run(study, number)
    if job.active:
        raise UserError(f"Run {job.pk} has not finished. Wait for it.")
    if not job.has_file:
        raise UserError(f"Run {job.pk} has not finished: captionjury tune {study.slug} --resume {job.pk}")
    if not job.result["kept"]:
        raise UserError(f"The adapter of run {job.pk} changes nothing, so there is nothing to compare.")
    return job


def chosen_images(study: Study, use: ImageUse, which: str, most: int) -> dict[str, str]:
    """Choose the study's images that the run has not seen, held-out ones first. Returns their names by hash."""
    names = dict(Image.objects.of(study).exclude(digest="").order_by("-pk").values_list("digest", "name"))
    # A hash is as good as random, so the first few are a fair sample.
    others = sorted(names.keys() - use.seen - {*use.held_out}) if which == UNSEEN else []
    if not (chosen := [digest for digest in (*use.held_out, *others) if digest in names]):
        raise UserError(f"{study.slug} has no image left that the run is known to have held out. {_MORE}")
    return {digest: names[digest] for digest in chosen[:most]}


class ComparisonForm(JobForm):
    new = forms.CharField(label="Short name", max_length=60)
    title = forms.CharField(max_length=200, required=False, initial="", help_text="The new study's.")
    images = Named(
        "choice of images",
        {HELD_OUT: "the run's held-out images", UNSEEN: "those, and any others that it never used"},
        initial=HELD_OUT,
        widget=forms.RadioSelect,
    )
    most = forms.IntegerField(
        min_value=1, max_value=100_000, required=False, initial=1000, help_text="The most images to caption."
    )

    def __init__(self, study: Study, data: object = None, *, run: int | None = None) -> None:
        super().__init__(study, data)
        self.run = run

    def queue(self, user: User | None = None, folder: Path | None = None) -> Job:
        """Queue the job. With a `folder`, its images take the place of the study's."""
        require("peft")
        options, tuning = self.options(), finished_run(self.study, self.run)
        check_slug(slug := options.pop("new"))
        require_free(slug)
        title = checked_title(options["title"] or f"Tuned against untuned: run {tuning.pk}", slug)
        use, which, most = image_use(self.study, tuning), options["images"], options["most"]
        if not folder:
            chosen_images(self.study, use, which, most)
        return queue_for(
            self.study,
            COMPARE,
            f"Make {slug} from tuning run {tuning.pk}",
            user,
            tuning_id=tuning.pk,
            slug=slug,
            study_title=title,
            which=which,
            most=most,
            images=_upload(folder, use.seen, most) if folder else "",
        )


def _upload(folder: Path, seen: set[str], most: int) -> str:
    """Store the folder's unseen images as a zip, since the worker may be on another machine."""
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in islice(_unseen_files(folder, seen), most):
                archive.writestr(name, data)
            if not archive.namelist():
                raise UserError(f"{folder} has no readable image that the run has not seen.")
        return keep(File(file))


def _unseen_files(folder: Path, seen: set[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each distinct file that the run has not seen, in a random order."""
    source, passed = open_source(folder), set(seen)
    names = image_names(source, folder)
    Random(0).shuffle(names)
    for name in names:
        try:
            data = source.read(name)
        except BadImage as problem:
            raise UserError(f"{name!a} {problem}.") from None
        if (digest := content_hash(data)) not in passed:
            passed.add(digest)
            yield name.encode(errors="backslashreplace").decode().replace("\\", "_"), data
