"""PAC-S and RefPAC-S, from a checkpoint on the worker's machine."""

import hashlib
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import numpy as np

from annotation.images import storage
from captioning.core.pac import PAC_WEIGHT, open_pac
from captioning.core.similarity import clip_score, ref_clip_score
from captioning.metrics.inputs import Measured, MetricInputs
from jobs.errors import UserError
from jobs.running import Run
from learning.tasks.device import job_device

STEP = 64


def add_pac(run: Run, inputs: MetricInputs, found: Measured, checkpoint: Path) -> None:
    have = np.array([bool(item.image_digest and item.caption) for item in inputs.items])
    if not have.any():
        raise UserError(f"PAC-S needs image files, and {inputs.study.slug} has none.")
    try:
        model = open_pac(checkpoint, job_device(run))
    except ValueError as error:
        raise UserError(f"{checkpoint.name} cannot be used for PAC-S: {error}.") from None
    with checkpoint.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    source = f"from the checkpoint {checkpoint.name} (SHA-256 {digest.hexdigest()[:12]})"

    def encoded(
        what: str, names: list[str], encode: Callable[[list[str]], np.ndarray]
    ) -> dict[str, np.ndarray]:
        distinct, rows = sorted(set(names)), list[np.ndarray]()
        run.log(f"Encoding {len(distinct):,} {what} for PAC-S")
        for start in range(0, len(distinct), STEP):
            run.progress(start / len(distinct), f"PAC-S: encoded {start:,} of {len(distinct):,} {what}")
            rows += list(encode(distinct[start : start + STEP]))
        return dict(zip(distinct, rows, strict=True))

    items, both = list(compress(inputs.items, have)), have & inputs.referenced
    groups = list(compress(inputs.references, both))
    digests, texts = [item.image_digest or "" for item in items], [item.caption for item in items]
    by_digest = encoded("images", digests, lambda some: model.images([*map(storage.load, some)]))
    by_text = encoded("captions", [*texts, *(text for group in groups for text in group)], model.captions)
    pictures, captions = np.array([by_digest[x] for x in digests]), np.array([by_text[x] for x in texts])
    found.metrics.append(inputs.metric("PAC-S", have, clip_score(pictures, captions, PAC_WEIGHT), source))
    if groups:
        references = [np.array([by_text[text] for text in group]) for group in groups]
        values = ref_clip_score(pictures[both[have]], captions[both[have]], references, PAC_WEIGHT)
        found.metrics.append(inputs.metric("RefPAC-S", both, values, source))
