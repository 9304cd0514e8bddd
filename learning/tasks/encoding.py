"""Encode the images and captions that have no vector yet. Each batch is stored, so a rerun resumes."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import torch
from django.db.models import F

from annotation import images
from annotation.models import Study
from jobs.errors import UserError
from jobs.running import Run
from learning import vectors
from learning.models import UNNAMED_ENCODER, Encoding, VectorSpace
from learning.scheduling import needs_encoding
from learning.tasks.device import job_device

if TYPE_CHECKING:
    from learning.core.encoders import Encoder

BATCH = 16


def run_encoding(run: Run, study_id: int, space_id: int | None) -> str:
    """`space_id` notes which imported vectors, if any, the study had when this was queued."""
    return encode_study(run, Study.objects.get(pk=study_id), job_device(run))


def encode_if_due(run: Run, study: Study, device: torch.device) -> None:
    """For a job that is better with vectors, but can do without."""
    if needs_encoding(study):
        try:
            run.log(encode_study(run, study, device))
        except UserError as error:
            run.log(str(error))
        study.refresh_from_db()


def encode_study(run: Run, study: Study, device: torch.device) -> str:
    encoding = Encoding.objects.filter(study=study).first()
    if encoding is None:
        cache = VectorSpace.objects.get_or_create(encoder=study.encoder, study=None)[0]
        encoding = Encoding.objects.get_or_create(study=study, defaults={"space": cache})[0]
    space, items = encoding.space, vectors.entries(study)
    can_encode = space.shared_space and space.encoder != UNNAMED_ENCODER
    encoded = _encode_missing(run, space, items, device) if can_encode else 0

    captions = vectors.keys(space, items).get("caption", [])
    truncated = sum(cut for _, cut in vectors.stored(space, "caption", captions, "truncated"))
    # Naming the space leaves alone a study that imported its own vectors meanwhile.
    Encoding.objects.filter(pk=encoding.pk, space=space).update(
        revision=F("revision") + 1,
        items_revision=study.items_revision,
        missing=vectors.count_missing(space, items),
        truncated=truncated,
    )
    summary = f"Encoded {encoded:,} new images and captions with {space.encoder}."
    return summary + (f" It read only the start of {truncated:,} long captions." if truncated else "")


def _encode_missing(
    run: Run, space: VectorSpace, items: Sequence[vectors.Entry], device: torch.device
) -> int:
    inputs = {
        "image": [item.image_digest or "" for item in items],
        "caption": [item.caption for item in items],
    }
    todo = {}
    for part, keys in vectors.keys(space, items).items():
        have = dict(vectors.stored(space, part, keys, "truncated"))
        todo[part] = {
            key: each for key, each in zip(keys, inputs[part], strict=True) if each and key not in have
        }
    total, done = sum(map(len, todo.values())), 0
    if not total:
        return 0
    run.log(f"Encoding {len(todo['image']):,} images and {len(todo['caption']):,} captions")
    run.progress(0, f"Loading {space.encoder}. The first time, it is downloaded.")
    encoder = load_encoder(space.encoder, device)
    for part, waiting in todo.items():
        keys = list(waiting)
        for start in range(0, len(keys), BATCH):
            run.progress(done / total, f"Encoded {done:,} of {total:,} images and captions")
            batch = keys[start : start + BATCH]
            given = [waiting[key] for key in batch]
            if part == "image":
                matrix, cut = encoder.images([images.load(digest) for digest in given]), []
            else:
                matrix = encoder.captions(given)
                cut = [key for key, long in zip(batch, encoder.too_long(given), strict=True) if long]
            # Imported vectors may have replaced this space, and then the job has been cancelled.
            run.check()
            if not done:
                _check_width(space, matrix.shape[1])
            vectors.store(space, part, dict(zip(batch, matrix, strict=True)), cut)
            done += len(batch)
    return total


def _check_width(space: VectorSpace, width: int) -> None:
    known = space.vectors.values_list("data", flat=True).first()
    if known is not None and len(known) != 4 * width:
        raise UserError(
            f"{space.encoder} gives {width} numbers, but the stored vectors have {len(known) // 4}."
        )


@lru_cache(maxsize=1)
def load_encoder(name: str, device: torch.device) -> "Encoder":
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    from learning.core.encoders import Encoder  # slow, and a study with every vector cached never needs it

    try:
        return Encoder(name, device)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise UserError(
            f"The encoder {name} could not be downloaded or loaded ({cause}). People can still answer, and "
            "items are ranked from their answers alone."
        ) from error
