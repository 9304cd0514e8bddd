"""Work out which question each of an import's answers belongs to. It takes a few bytes an answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
_KEY = ("task", "low", "high")


class Repeats:
    """A person's second answer to the same items, on the same criterion, belongs to a second question."""

    def __init__(self) -> None:
        self._parts: defaultdict[str, list[Numbers]] = defaultdict(list)
        self._codes: dict[str, int] = {}

    def add(self, columns: dict[str, list[Any]]) -> None:
        """Take in some answers. `item_b` is 0 if there is none, and `earlier` counts the person's stored answers."""
        first, second = np.array(columns["item_a"]), np.array(columns["item_b"])
        numbers = {"low": np.minimum(first, second), "high": np.maximum(first, second)}
        numbers |= {name: np.array(columns[name]) for name in ("annotator", "earlier")}
        numbers |= {name: self._coded(columns[name]) for name in ("task", "origin", "criterion")}
        for name, values in numbers.items():
            self._parts[name].append(values.astype(np.min_scalar_type(values.max())))

    def _coded(self, words: Sequence[str]) -> Numbers:
        for word in set(words):
            self._codes.setdefault(word, len(self._codes))
        return np.fromiter(map(self._codes.__getitem__, words), np.int32, len(words))

    def close(self) -> tuple[Numbers, Numbers]:
        """Give each answer's repeat, and the place of the first answer to its question."""
        columns = {name: np.concatenate(self._parts.pop(name)) for name in [*self._parts]}
        key = [columns[name] for name in _KEY]
        order, starts = _groups([*key, columns["annotator"], columns["criterion"]])
        repeats = np.empty_like(order)
        repeats[order] = np.arange(1, len(order) + 1, dtype=np.int32) - starts
        repeats += columns["earlier"]
        order, starts = _groups([*key, columns["origin"], repeats])
        firsts = np.empty_like(order)
        firsts[order] = order[starts]
        return repeats, firsts


def _groups(columns: list[Numbers]) -> tuple[Numbers, Numbers]:
    """Sort equal rows together, in their own order. Returns that order, and where in it each one's group starts."""
    order = np.lexsort(columns).astype(np.int32)
    differs = np.zeros(len(order), bool)
    for column in columns:
        ordered = column[order]
        differs[1:] |= ordered[1:] != ordered[:-1]
    return order, np.maximum.accumulate(np.arange(len(order), dtype=np.int32) * differs)
