"""Ask for new items to be scored."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.base import ContentFile, File

from annotation.files.items import Reading, read_items
from annotation.files.texts import TextEncoding
from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing.sources import Source
from annotation.importing.uploads import keep
from jobs.models import Job
from learning.models import TrainedModel
from learning.scheduling import SCORE, queue_for


def stage_items(
    path: Path, source: Source, encoding: TextEncoding, roles: Mapping[str, str] | None = None, name: str = ""
) -> dict[str, Any]:
    """The file's rows, with its images put where any worker can read them.

    An image that cannot be found is no mistake yet, since its vector may be known.
    """
    rows = read_items(path, roles, name=name, reading=Reading(encoding=encoding))
    digests, problems = {}, {}
    for image in dict.fromkeys(row.image for row in rows):
        data = None
        try:
            data = source.read(image)
            digests[image] = storage.store(data)
        except BadImage as problem:
            if data is not None:
                raise next(row.row for row in rows if row.image == image).error(
                    f"the image {image} {problem}."
                ) from None
            problems[image] = str(problem)
    table = rows[0].row.table
    kept = table.others(["id"])
    return {
        "source": table.source,
        "headers": [table.headers[at] for at in kept],
        "rows": [
            [row.row.line, row.code, row.image, row.caption, [row.row.cells[at] for at in kept]]
            for row in rows
        ],
        "digests": digests,
        "problems": problems,
    }


def queue_staged(model: TrainedModel, staged: dict[str, Any], vectors: Path | None = None) -> Job:
    arguments = {"staged": keep(ContentFile(json.dumps(staged).encode()))}
    if vectors:
        with vectors.open("rb") as file:
            arguments["vectors"] = keep(File(file))
    return _queue(model, staged["source"], None, arguments)


def queue_upload(model: TrainedModel, user: User, file: File, **more: File | None) -> Job:
    """`more` may have `images`, a zip file, and `vectors`, an .npz file."""
    uploads = {"table": keep(file)} | {role: keep(each) for role, each in more.items() if each}
    return _queue(model, file.name or "items", user, uploads)


def _queue(model: TrainedModel, name: str, user: User | None, files: dict[str, str]) -> Job:
    return queue_for(
        model.study, SCORE, f"Score {name} with {model}", user, model_id=model.pk, name=name, **files
    )
