"""Quicker arithmetic on a processor, used only after it has agreed with float32 on a few samples."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from importlib.resources import files
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from learning.core.devices import has_bfloat16

logger = logging.getLogger(__name__)

# Every vector should stay within 0.001 of float32's, and the worst of many is further off than the worst sample.
LEAST_COSINE = 0.9994
# Wider and deeper models have not been measured.
INTEGER_SHAPE = (768, 12)


class Arithmetic(NamedTuple):
    name: str
    active: Callable[[], AbstractContextManager[object]]


PLAIN = Arithmetic("float32", nullcontext)
BFLOAT16 = Arithmetic("bfloat16", partial(torch.autocast, "cpu", dtype=torch.bfloat16))


def choose_arithmetic(model: Any, part: str, encode: Callable[[list[Any]], np.ndarray]) -> Arithmetic:
    """Choose the first of int8, bfloat16 and float32 that suits model and processor. `encode` gives unit vectors."""
    exact = None
    for candidate in (_integers, _bfloat16):
        try:
            if (arithmetic := candidate(model, part)) is None:
                continue
            samples = _samples(part)
            exact = encode(samples) if exact is None else exact
            with arithmetic.active():
                least = (encode(samples) * exact).sum(1).min()
            is_close, is_always_quicker = least >= LEAST_COSINE, arithmetic is not BFLOAT16
            if is_close and (is_always_quicker or _is_quicker(arithmetic, partial(encode, samples))):
                return arithmetic
            message = "Not encoding %ss in %s: too slow, or too coarse (cosine %.5f)"
            logger.info(message, part, arithmetic.name, least)
        except Exception as error:  # these lean on the insides of torch and transformers; float32 does not
            logger.warning("A quicker way to encode %ss failed, so it is not used: %r", part, error)
    return PLAIN


def has_integers() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and torch.backends.mkldnn.is_available()


def _bfloat16(model: Any, part: str) -> Arithmetic | None:
    return BFLOAT16 if has_bfloat16() else None


def _integers(model: Any, part: str) -> Arithmetic | None:
    if getattr(getattr(model, "config", None), "model_type", "") != "siglip" or not has_integers():
        return None
    tower = model.vision_model if part == "image" else model.text_model
    if tower.config.hidden_size > INTEGER_SHAPE[0] or tower.config.num_hidden_layers > INTEGER_SHAPE[1]:
        return None
    from learning.core.integer_siglip import IntegerLayers  # here, so that a failure is survived

    layers = IntegerLayers(tower.encoder, captions=part == "caption")

    @contextmanager
    def active() -> Iterator[None]:
        tower.encoder = layers
        try:
            yield
        finally:
            tower.encoder = layers.original

    return Arithmetic("int8", active)


def _is_quicker(arithmetic: Arithmetic, work: Callable[[], object]) -> bool:
    start = perf_counter()
    work()
    middle = perf_counter()
    with arithmetic.active():
        work()
    return perf_counter() - middle < middle - start


def _samples(part: str) -> list[Any]:
    if part == "caption":
        usual = "Two children in red coats chase a dog along a wet beach."
        return ["A cat.", usual, "a cup of coffee, " * 12]
    folder = files("skimage") / "data"
    return [Image.open(str(folder / name)).convert("RGB") for name in ("astronaut.png", "chelsea.png")]
