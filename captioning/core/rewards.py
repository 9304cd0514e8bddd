"""What a caption earns. Images go by their content hash."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Protocol

import numpy as np
from PIL.Image import Image

from captioning.core.overlap import Cider
from captioning.core.similarity import clip_score, ref_clip_score

References = Mapping[str, Sequence[str]]
#: From images, and a caption for each.
Reward = Callable[[Sequence[str], Sequence[str]], np.ndarray]


class Encodes(Protocol):
    def images(self, pictures: Sequence[Image]) -> np.ndarray: ...
    def captions(self, captions: Sequence[str]) -> np.ndarray: ...


class Vectors:
    """Each image is encoded once and by itself, so that a resumed run gets the very same numbers."""

    def __init__(
        self, encoder: Encodes, load: Callable[[str], Image], references: References, prompt: str = ""
    ) -> None:
        self._encoder, self._prompt = encoder, prompt
        self._image = cache(lambda image: encoder.images([load(image)])[0])
        self.references = cache(lambda image: self._texts(references[image]))

    def _texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._encoder.captions([self._prompt + text for text in texts])

    def of(self, images: Sequence[str], captions: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return np.array([*map(self._image, images)]), self._texts(captions)

    def clip_score(self, weight: float, images: Sequence[str], captions: Sequence[str]) -> np.ndarray:
        return clip_score(*self.of(images, captions), weight)

    def ref_clip_score(self, weight: float, images: Sequence[str], captions: Sequence[str]) -> np.ndarray:
        return ref_clip_score(*self.of(images, captions), [*map(self.references, images)], weight)

    def model_score(self, score: Callable, images: Sequence[str], captions: Sequence[str]) -> np.ndarray:
        image, caption = self.of(images, captions)
        return score(image=image, caption=caption)


def cider_reward(references: References, corpus: Sequence[str]) -> Reward:
    """Make a CIDEr reward, weighing words by how rare they are in the references of the images in `corpus`."""
    cider = Cider([references[image] for image in corpus])
    return lambda images, captions: cider.score(captions, [references[image] for image in images])
