"""Ask for new items to be scored."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.files.base import ContentFile, File
from pydantic import BaseModel

from annotation.files.items import ItemRow, Reading, read_items
from annotation.files.texts import TextEncoding
from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing.embedded import with_embedded
from annotation.importing.sources import Source
from annotation.importing.uploads import keep
from jobs.models import Job
from learning.models import TrainedModel
from learning.scheduling import SCORE, queue_for


class StagedRow(NamedTuple):
    line: int
    item: str
    image: str
    caption: str
    cells: list[str]


class Staged(BaseModel):
    """A table to score, stored as JSON until a worker takes it."""

    source: str
    headers: list[str]
    rows: list[StagedRow]
    #: By image name: its content hash, or else why it could not be read.
    digests: dict[str, str]
    problems: dict[str, str]


def stage_items(
    path: Path, source: Source, encoding: TextEncoding, roles: Mapping[str, str] | None = None, name: str = ""
) -> Staged:
    """Read the file's rows, and put its images where any worker can read them.

    An image that cannot be found is no mistake yet, since its vector may be known.
    """
    rows = read_items(path, roles, name=name, reading=Reading(encoding=encoding))
    with with_embedded(path, source) as files:
        digests, problems = _store_images(rows, files)
    table = rows[0].row.table
    kept = table.others(["id"])
    headers = [table.headers[at] for at in kept]
    staged = [
        StagedRow(x.row.line, x.code, x.image, x.caption, [x.row.cells[at] for at in kept]) for x in rows
    ]
    return Staged(source=table.source, headers=headers, rows=staged, digests=digests, problems=problems)


def _store_images(rows: Sequence[ItemRow], source: Source) -> tuple[dict[str, str], dict[str, str]]:
    """Store the rows' images. Returns the hashes of those found, and why each of the others was not."""
    digests, problems = {}, {}
    for image in dict.fromkeys(row.image for row in rows):
        data = None
        try:
            data = source.read(image)
            digests[image] = storage.store(data)
        except BadImage as problem:
            if data is not None:
                first_row = next(row.row for row in rows if row.image == image)
                raise first_row.error(f"the image {image} {problem}.") from None
            problems[image] = str(problem)
    return digests, problems


def queue_staged(model: TrainedModel, staged: Staged, vectors: Path | None = None) -> Job:
    arguments = {"staged": keep(ContentFile(json.dumps(staged.model_dump()).encode()))}
    if vectors:
        with vectors.open("rb") as file:
            arguments["vectors"] = keep(File(file))
    return _queue(model, staged.source, None, arguments)


def queue_upload(model: TrainedModel, user: User, file: File, **more: File | None) -> Job:
    """Queue an uploaded table. `more` may have `images`, a zip file, and `vectors`, an .npz file."""
    uploads = {"table": keep(file)} | {role: keep(each) for role, each in more.items() if each}
    return _queue(model, file.name or "items", user, uploads)


def _queue(model: TrainedModel, name: str, user: User | None, files: dict[str, str]) -> Job:
    title = f"Score {name} with {model}"
    return queue_for(model.study, SCORE, title, user, model_id=model.pk, name=name, **files)
