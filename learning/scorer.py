"""Use a downloaded model. This needs no database, settings or data folder."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image

from annotation.images.decoding import BadImage, decode, flatten
from learning.core.devices import pick_device
from learning.core.scorers.files import ModelFile, read_model
from learning.core.vectors import ItemVectors, Lookup

if TYPE_CHECKING:
    from learning.core.encoders import Encoder

Picture = str | PathLike[str] | Image
_PICTURES_AT_ONCE = 64


def load_model(path: str | PathLike[str], *, device: str = "auto", encoder: str | None = None) -> "Model":
    """Load a model. `encoder` says where its encoder is now, if that was a folder or the vectors were imported."""
    file = read_model(path)
    if not file.widths:
        raise ValueError("This model was trained without an encoder, so it cannot score new items.")
    return Model(file, device, encoder or file.about["encoder"])


class Model:
    def __init__(self, file: ModelFile, device: str, encoder: str) -> None:
        self._file, self._device, self._encoder_name = file, pick_device(device), encoder
        #: Its recipe, criterion, encoder, seed and data cut-off.
        self.about: dict[str, Any] = file.about

    def score(self, images: Sequence[Picture], captions: Sequence[str]) -> np.ndarray:
        """Score each image with the caption at the same place. Higher is better."""
        if isinstance(images, str) or isinstance(captions, str) or len(images) != len(captions):
            raise ValueError("Give a list of images, and a list with a caption for each.")
        if not len(images):
            return np.zeros(0)
        keys = [id(each) if isinstance(each, Image) else str(each) for each in images]
        pictures, texts = dict(zip(keys, images, strict=True)), list(dict.fromkeys(captions))
        distinct = list(pictures.values())
        batches = (distinct[at : at + _PICTURES_AT_ONCE] for at in range(0, len(distinct), _PICTURES_AT_ONCE))
        seen = np.concatenate([self._encoder.images([*map(_opened, batch)]) for batch in batches])
        by_key = dict(zip(pictures, seen, strict=True))
        by_text = dict(zip(texts, self._encoder.captions(texts), strict=True))
        return self.score_vectors(image=[by_key[x] for x in keys], caption=[by_text[x] for x in captions])

    def score_vectors(self, **parts: ArrayLike) -> np.ndarray:
        """Score `image` and `caption` vectors, or `item` vectors for a joint encoder, with a row for each item."""
        matrices = {name: np.asarray(part, dtype=np.float32) for name, part in parts.items()}
        count = len(np.atleast_1d(next(iter(matrices.values()), [])))
        wanted = {name: (count, width) for name, width in self._file.widths.items()}
        if (given := {name: matrix.shape for name, matrix in matrices.items()}) != wanted:
            raise ValueError(f"This model takes vectors of the shapes {wanted}, not {given}.")
        if not all(np.isfinite(matrix).all() for matrix in matrices.values()):
            raise ValueError("A vector holds a value that is not a finite number.")
        in_order: list[str] = [name for name in ("image", "caption", "item") if name in wanted]
        lookups = {name: Lookup(matrices[name], np.arange(count)) for name in in_order}
        vectors = ItemVectors(count, lookups, self.about["shared_space"])
        return self._file.scorer.score(vectors, self._device) if count else np.zeros(0)

    @cached_property
    def _encoder(self) -> "Encoder":
        if self._encoder_name == "imported" or "item" in self._file.widths:
            raise ValueError(
                "This model was trained on imported vectors. Use score_vectors, or name their encoder."
            )
        from learning.core.encoders import open_encoder  # slow, and score_vectors does not need it

        return open_encoder(self._encoder_name, self._device)


def _opened(picture: Picture) -> Image:
    try:
        return flatten(picture) if isinstance(picture, Image) else decode(Path(picture).read_bytes())
    except OSError as error:
        raise ValueError(f"The image {picture} cannot be read: {error.strerror}.") from None
    except BadImage as problem:
        raise ValueError(f"The image {picture} {problem}.") from None
