"""The model file: an .npz of plain arrays, with its description as JSON under `about`."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from os import PathLike
from typing import IO, Any

import numpy as np

from learning.core.scorers.base import Scorer
from learning.core.scorers.kernel import Kernel
from learning.core.scorers.linear import Linear
from learning.core.scorers.network import Network
from learning.core.vectors import ItemVectors

FORMAT = 2
_KINDS = {each.kind: each for each in (Linear, Network, Kernel)}


@dataclass(frozen=True)
class ModelFile:
    about: dict[str, Any]
    scorer: Scorer

    @property
    def widths(self) -> dict[str, int]:
        """Of the vectors that it scores, by part. Empty for a ranker that had no encoder."""
        return self.about["widths"]

    def fits(self, vectors: ItemVectors) -> bool:
        return (vectors.widths, vectors.shared_space) == (self.widths, self.about["shared_space"])


def write_model(scorer: Scorer, vectors: ItemVectors, details: dict[str, Any]) -> bytes:
    about = {
        "format": FORMAT,
        "kind": scorer.kind,
        "widths": vectors.widths,
        "shared_space": vectors.shared_space,
        **details,
    }
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, about=np.array(json.dumps(about)), **scorer.arrays)
    return buffer.getvalue()


def read_model(source: str | PathLike[str] | IO[bytes]) -> ModelFile:
    """Read a model file. Raises ValueError for one that is not a model, or is from a later release."""
    try:
        with np.load(source, allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop("about").item())
        newer = about["format"] > FORMAT
    except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ValueError("This is not a Caption Jury model file, or it is damaged.") from None
    if newer:
        raise ValueError("This model was stored by a newer Caption Jury. Upgrade to use it.")
    if about["format"] == 1:
        means = {part: arrays.get(f"features.{part}_mean") for part in ("image", "caption", "item")}
        widths = {part: len(mean) for part, mean in means.items() if mean is not None}
        about |= {"kind": Linear.kind, "widths": widths, "shared_space": "features.match_scale" in arrays}
    return ModelFile(about, _KINDS[about["kind"]](arrays))
