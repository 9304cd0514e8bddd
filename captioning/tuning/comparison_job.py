"""The job that captions unseen images with and without a run's adapter, and makes a study of them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import torch
from django.core.files.storage import default_storage
from PIL.Image import Image

from annotation.images import storage
from annotation.images.decoding import BadImage, decode
from annotation.importing.history import counted
from annotation.importing.sources import Source
from annotation.importing.uploads import image_source
from annotation.models import Study
from annotation.study.building import building, require_free
from captioning.core.archives import read_archive
from captioning.core.captioner import Captioner
from captioning.extra import require
from captioning.tuning.comparing import chosen_images, finished_run
from captioning.tuning.comparison_study import Captioned, add_captions, comparison_config
from captioning.tuning.images import references_of
from captioning.tuning.loading import load_captioner
from captioning.tuning.unseen import image_use
from captioning.tuning.writing import system_name
from jobs.errors import UserError, listed
from jobs.models import Job
from jobs.running import Run
from learning.tasks.device import job_device

if TYPE_CHECKING:
    from captioning.core.adapters import Adapter

#: With fewer images whose two captions differ, only a large lead gets a verdict. See docs/tuning.md.
ENOUGH_IMAGES = 200


class _Picture(NamedTuple):
    name: str
    digest: str
    load: Callable[[], Image]


def run_comparison(
    run: Run, study_id: int, tuning_id: int, slug: str, study_title: str, which: str, most: int, images: str
) -> str:
    require("peft")
    run.discard_when_over(images)
    # An earlier attempt may have been killed after its study appeared.
    if Study.objects.filter(slug=slug, pk=run.job.result.get("study_id")).exists():
        run.show(**run.job.result)
        return _conclude(run)
    require_free(slug)
    source = Study.objects.get(pk=study_id)
    tuning = finished_run(source, tuning_id)
    options = tuning.arguments["options"]
    systems = system_name(options["model"]), system_name(options["model"], options["method"], tuning.pk)
    credit = f"The captions are model-written, by {systems[0]} before and after tuning."
    with image_source(images) as upload:
        pictures = [*_uploaded(upload)] if images else _stored(run, source, tuning, which, most)
        rows = _captioned(run, tuning, pictures)
        if not (differing := sum(row.tuned != row.untuned for row in rows)):
            raise UserError(
                f"The adapter changes no caption of {counted(len(rows), 'image')}. Try more images."
            )
        run.progress(0.99, f"Making {slug}")
        with building(slug, comparison_config(source, study_title, credit), run.job.created_by) as study:
            for row in rows if images else ():
                storage.store(upload.read(row.name))
            add_captions(
                study, f"tuning run {tuning.pk} of {source.slug}", systems, rows, references_of(source)
            )
            run.show(study=slug, study_id=study.pk, systems=systems, images=len(rows), differing=differing)
            run.check()
    return _conclude(run)


def _conclude(run: Run) -> str:
    """Link to the study, warn if it is too small, and return the job's message."""
    slug, differing, images = (run.result[name] for name in ("study", "differing", "images"))
    run.show(url=Study(slug=slug).get_absolute_url(), link=f"Open {slug}")
    if differing < ENOUGH_IMAGES:
        run.warn(
            f"That is too few for a verdict, unless one system wins by far: aim for {ENOUGH_IMAGES} or more. "
            f"Before you pay anyone, see the chances on its Simulate page, or with: captionjury simulate {slug}"
        )
    return (
        f"Made {slug}. Tuned and untuned captions differ on {differing:,} of its {counted(images, 'image')}."
    )


def _stored(run: Run, source: Study, tuning: Job, which: str, most: int) -> list[_Picture]:
    use = image_use(source, tuning)
    if not use.is_exact:
        run.warn(
            f"Run {tuning.pk} stored no split, and the study's images have changed since. Only the examples on its "
            "page are known to have been held out. For more, give compare_tuned a --folder."
        )
    chosen = chosen_images(source, use, which, most)
    return [_Picture(name, digest, partial(storage.load, digest)) for digest, name in chosen.items()]


def _uploaded(upload: Source) -> Iterator[_Picture]:
    def load(name: str) -> Image:
        return decode(upload.read(name))

    for name in sorted(upload.names()):
        yield _Picture(name, storage.content_hash(upload.read(name)), partial(load, name))


def _captioned(run: Run, tuning: Job, pictures: list[_Picture]) -> list[Captioned]:
    """Caption each picture twice, with the prompt, token limit and beams of the run's own checks."""
    captioner, adapter = _open_tuned(run, tuning)
    rows, problems, width = list[Captioned](), list[str](), tuning.arguments["options"]["k"] + 1
    for at in range(0, len(pictures), captioner.at_once):
        run.progress(at / len(pictures), f"Captioning image {at + 1:,} of {len(pictures):,}")
        prompts = {}
        for picture in pictures[at : at + captioner.at_once]:
            try:
                prompts[picture] = captioner.read(picture.load())
            except BadImage as problem:
                problems.append(f"{picture.name} {problem}.")
        if not prompts:
            continue
        stacked = torch.stack([*prompts.values()])
        with adapter.off():
            before = captioner.beams(stacked, width)
        for picture, *sides in zip(prompts, before, captioner.beams(stacked, width), strict=True):
            # PostgreSQL stores no NUL.
            untuned, tuned = (captioner.text(beams[0]).replace("\0", "") for beams in sides)
            if untuned and tuned:
                rows.append(Captioned(picture.name, picture.digest, untuned, tuned))
            else:
                problems.append(f"{picture.name} got an empty {'tuned' if untuned else 'untuned'} caption.")
    if not rows:
        raise UserError(f"No image could be captioned:\n{listed(problems, 10)}")
    if problems:
        run.warn(f"Left out {len(problems):,}:\n{listed(problems, 10)}")
    return rows


def _open_tuned(run: Run, tuning: Job) -> tuple[Captioner, "Adapter"]:
    from captioning.core.adapters import Adapter  # it needs peft, which `require` has found

    options, device = tuning.arguments["options"], job_device(run)
    run.progress(0, f"Loading {options['model']}")
    captioner = load_captioner(options["model"], device, options["prompt"], options["tokens"])
    adapter = Adapter(captioner, options["rank"])
    try:
        with default_storage.open(tuning.result["file"]) as file:
            adapter.load(read_archive(file.read())[1])
    except FileNotFoundError:
        raise UserError(f"The adapter of run {tuning.pk} is missing from storage.") from None
    except ValueError as error:
        raise UserError(f"The adapter of run {tuning.pk} {error}.") from None
    return captioner, adapter
