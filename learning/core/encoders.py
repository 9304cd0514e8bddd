"""Unit vectors for images and captions: from one model that takes both, or from a pair, IMAGE+TEXT."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL.Image import Image

from learning.core.batching import batch_size, in_batches
from learning.core.devices import mixed_precision
from learning.core.encoder_names import split_pair
from learning.core.pretrained import ImageModel, SentenceModel, open_image_model, open_text_model
from learning.core.speedups import PLAIN, Arithmetic, choose_arithmetic


class Encoder:
    def __init__(
        self, image: ImageModel | SentenceModel, text: SentenceModel, device: torch.device, shrink: bool
    ) -> None:
        self._image, self._text, self._device, self._shrink = image, text, device, shrink
        # By part. Each is chosen when first needed, since choosing takes a few seconds.
        self.arithmetic: dict[str, Arithmetic] = {}

    def images(self, pictures: Sequence[Image]) -> np.ndarray:
        return self._encode("image", pictures)

    def captions(self, captions: Sequence[str]) -> np.ndarray:
        return self._encode("caption", captions)

    def too_long(self, captions: Sequence[str]) -> list[bool]:
        """Say which captions the model reads only the start of."""
        return self._text.too_long(captions) if len(captions) else []

    def _encode(self, part: str, inputs: Sequence[Any]) -> np.ndarray:
        if not len(inputs):
            return np.zeros((0, 0), np.float32)
        shrunk = (lambda size: None) if self._shrink else None
        batches = in_batches(partial(self._batch, part), inputs, batch_size(self._device), shrunk)
        return np.concatenate([vectors for _, vectors in batches])

    def _batch(self, part: str, batch: list[Any]) -> np.ndarray:
        if part not in self.arithmetic:
            self.arithmetic[part] = self._choose(part)
        with self.arithmetic[part].active():
            vectors = self._unit_vectors(part, batch)
        # float16 can overflow, and a bad vector would stay in the cache.
        return vectors if np.isfinite(vectors).all() else self._unit_vectors(part, batch)

    def _choose(self, part: str) -> Arithmetic:
        if self._device.type == "cuda":
            return Arithmetic("mixed precision", partial(mixed_precision, self._device))
        if self._device.type != "cpu":
            return PLAIN
        model = self._image if part == "image" else self._text
        return choose_arithmetic(model.network, part, partial(self._unit_vectors, part))

    def _unit_vectors(self, part: str, batch: list[Any]) -> np.ndarray:
        vectors = self._image.images(batch) if part == "image" else self._text.captions(batch)
        return torch.nn.functional.normalize(vectors.float()).cpu().numpy()


def open_encoder(name: str, device: torch.device, *, shrink: bool = True) -> Encoder:
    """Load an encoder by a hub name, a folder, or two of them as IMAGE+TEXT.

    Unless `shrink` is false, running out of memory makes the batch smaller and is no error.
    """
    if pair := split_pair(name):
        return Encoder(open_image_model(pair[0], device), open_text_model(pair[1], device), device, shrink)
    model = SentenceModel(name, device)
    if not (model.takes("image") and model.takes("text")):
        raise ValueError("it does not take both images and text; name two models as IMAGE+TEXT")
    return Encoder(model, model, device, shrink)
