from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from learning.core.vectors import ItemVectors


@dataclass(frozen=True)
class Scorer:
    """All that it knows is in `arrays`, which is what a model file holds."""

    kind: ClassVar[str]
    arrays: dict[str, np.ndarray]

    def score(self, vectors: ItemVectors, device: torch.device) -> np.ndarray:
        """Score each item, in a way that does not depend on which others are scored with it."""
        raise NotImplementedError

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        return {key.removeprefix(prefix): each for key, each in self.arrays.items() if key.startswith(prefix)}


class Epoch(NamedTuple):
    training_loss: float
    validation_loss: float


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    #: How many ratings or comparisons it learned from, those for validation included.
    labels: int
    curve: list[Epoch] = field(default_factory=list)


@dataclass(frozen=True)
class Watcher:
    """Told how training goes. Either function may raise, to stop it."""

    step: Callable[[float, list[Epoch]], None] = lambda fraction, curve: None
    note: Callable[[str], None] = lambda line: None
