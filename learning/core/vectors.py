"""What an encoder knows of a study's items. No torch here, so that any process can build one."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Lookup:
    """Distinct vectors, and each item's row among them: -1 if it has none."""

    vectors: np.ndarray
    rows: np.ndarray

    def take(self, items: np.ndarray) -> "Lookup":
        """Keep just these items, and just the vectors that they use."""
        rows = self.rows[items]
        used = np.unique(rows[rows >= 0])
        return Lookup(self.vectors[used], np.where(rows >= 0, np.searchsorted(used, rows), -1))


@dataclass(frozen=True)
class ItemVectors:
    """`parts` has "image" and "caption", or "item" for a joint encoder, or nothing."""

    count: int
    parts: dict[str, Lookup]
    #: Whether the cosine of an image's vector and a caption's means anything.
    shared_space: bool = False

    def take(self, items: np.ndarray) -> "ItemVectors":
        parts = {name: part.take(items) for name, part in self.parts.items()}
        return ItemVectors(len(items), parts, self.shared_space)

    @property
    def known(self) -> np.ndarray:
        """Which items have all their vectors."""
        if not self.parts:
            return np.zeros(self.count, dtype=bool)
        return np.all([part.rows >= 0 for part in self.parts.values()], axis=0)

    @property
    def widths(self) -> dict[str, int]:
        return {name: part.vectors.shape[1] for name, part in self.parts.items()}
