"""Encode the images and captions that have no vector yet. Each batch is stored, so a rerun resumes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import torch
from django.db.models import F

from annotation.images import storage
from annotation.models import Study
from jobs.errors import UserError
from jobs.running import Run
from learning import vectors
from learning.core.batching import batch_size, in_batches
from learning.core.devices import describe_device, is_out_of_memory
from learning.core.encoder_names import split_pair
from learning.models import NO_ENCODER, UNNAMED_ENCODER, Encoding, VectorSpace
from learning.scheduling import needs_encoding
from learning.tasks.device import job_device
from learning.tasks.hub import EncoderUnavailable, cause_of

if TYPE_CHECKING:
    from learning.core.encoders import Encoder

Inputs = dict[str, dict[str, str]]


def run_encoding(run: Run, study_id: int, space_id: int | None) -> str:
    """Encode the study. `space_id` notes which imported vectors, if any, it had when this was queued."""
    return encode_study(run, Study.objects.get(pk=study_id), job_device(run))


def encode_if_due(run: Run, study: Study, device: torch.device) -> None:
    """Encode the study and only log a failure, for a job that is better with vectors but can do without."""
    if needs_encoding(study):
        try:
            run.log(encode_study(run, study, device))
        except UserError as error:
            run.log(str(error))
        study.refresh_from_db()


def encode_study(run: Run, study: Study, device: torch.device) -> str:
    encoding = Encoding.objects.filter(study=study).first()
    if encoding is None:
        encoding = Encoding.objects.get_or_create(study=study, defaults={"space": cache_of(study.encoder)})[0]
    space, items = encoding.space, vectors.entries(study)
    encoded = encode_inputs(run, space, _inputs(space, items), device) if can_encode(space) else 0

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


def cache_of(encoder_name: str) -> VectorSpace:
    """Return the vectors that every study with this encoder shares."""
    shared = {"shared_space": split_pair(encoder_name) is None}
    return VectorSpace.objects.get_or_create(encoder=encoder_name, study=None, defaults=shared)[0]


def can_encode(space: VectorSpace) -> bool:
    """Say whether the space's encoder is known, and can add to it."""
    if space.joint or space.encoder in (UNNAMED_ENCODER, NO_ENCODER):
        return False
    return space.shared_space or split_pair(space.encoder) is not None


def encode_inputs(run: Run, space: VectorSpace, inputs: Inputs, device: torch.device) -> int:
    """Store a vector for each key that the space lacks, and return how many that was.

    `inputs` is {"image": {key: the image's digest}, "caption": {key: text}}.
    """
    todo = {part: _lacking(space, part, inputs.get(part, {})) for part in ("image", "caption")}
    total, done = sum(map(len, todo.values())), 0
    if not total:
        return 0
    counts = f"{len(todo['image']):,} images and {len(todo['caption']):,} captions"
    run.log(f"Encoding {counts} on {describe_device(device)}")
    run.progress(0, f"Loading {space.encoder}. The first time, it is downloaded.")
    encoder = load_encoder(space.encoder, device)
    for part, keys_of in todo.items():
        for batch, matrix in _encoded(run, encoder, part, list(keys_of), device):
            long = compress(batch, encoder.too_long(batch)) if part == "caption" else ()
            cut = {key for each in long for key in keys_of[each]}
            # Imported vectors may have replaced this space, and then the job has been cancelled.
            run.check()
            _check_width(space, part, matrix.shape[1])
            made = {key: row for each, row in zip(batch, matrix, strict=True) for key in keys_of[each]}
            vectors.store(space, part, made, cut)
            done += len(batch)
            run.progress(done / total, f"Encoded {done:,} of {total:,} images and captions")
    return sum(len(keys) for keys_of in todo.values() for keys in keys_of.values())


def _inputs(space: VectorSpace, items: Sequence[vectors.Entry]) -> Inputs:
    given = {"image": [x.image_digest or "" for x in items], "caption": [x.caption for x in items]}
    return {
        part: {key: each for key, each in zip(keys, given[part], strict=True) if each}
        for part, keys in vectors.keys(space, items).items()
    }


def _lacking(space: VectorSpace, part: str, given: dict[str, str]) -> dict[str, list[str]]:
    """Group the keys without a vector by input: imported vectors go by file name, and two names may be one image."""
    have = dict(vectors.stored(space, part, given, "truncated"))
    keys_of: dict[str, list[str]] = {}
    for key, each in given.items():
        if each and key not in have:
            keys_of.setdefault(each, []).append(key)
    return keys_of


def _encoded(
    run: Run, encoder: "Encoder", part: str, inputs: list[str], device: torch.device
) -> Iterator[tuple[list[str], np.ndarray]]:
    def encode(batch: list[str]) -> np.ndarray:
        return encoder.images(list(map(storage.load, batch))) if part == "image" else encoder.captions(batch)

    def shrunk(size: int) -> None:
        run.log(f"Ran out of memory on {device}. Going on with {part}s in batches of {size}.")

    try:
        yield from in_batches(encode, inputs, batch_size(device), shrunk)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            f"There is not enough memory on {device} to encode even one {part}. Free some, or choose another "
            "device with CAPTIONJURY_DEVICE."
        ) from error


def _check_width(space: VectorSpace, part: str, width: int) -> None:
    # A pair's two parts may differ in width.
    alike = space.vectors.all() if space.shared_space else space.vectors.filter(part=part)
    for known in alike.values_list("data", flat=True)[:1]:
        if len(known) != 4 * width:
            raise UserError(
                f"{space.encoder} gives {width} numbers for each {part}, but the stored vectors have "
                f"{len(known) // 4}."
            )


@lru_cache(maxsize=1)
def load_encoder(name: str, device: torch.device) -> "Encoder":
    from learning.core.encoders import open_encoder  # slow, and not needed when every vector is cached

    try:
        # The job shrinks its own batches, so that its log can say so.
        return open_encoder(name, device, shrink=False)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        cause = f"The encoder {name} could not be downloaded or loaded ({cause_of(error)})."
        raise EncoderUnavailable(cause) from error
