"""Hold answers by column, in a fraction of the memory that their rows take.

A column whose cells are all equal is stored as one cell, with a stride of zero. It cannot be written to.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import isnan
from typing import Any, Self

import numpy as np
import pandas as pd

from annotation.files.answers import AnswerRow

_ROWS_A_PART = 5000


class AnswerTable:
    """Answers in order. `columns` has an array for each field of `AnswerRow`.

    They hold objects, but for two whose cells seldom recur: `seconds` has floats, with NaN for None, and
    `answered_at` has bytes.
    """

    def __init__(self, columns: dict[str, np.ndarray]) -> None:
        self.columns = columns

    @classmethod
    def of(cls, rows: Iterable[AnswerRow]) -> Self:
        """Read the rows once, a part at a time. A table is returned as it is."""
        if isinstance(rows, cls):
            return rows
        parts = {name: [_as_column(name, ())] for name in AnswerRow._fields}
        unread = iter(rows)
        while some := [*islice(unread, _ROWS_A_PART)]:
            for name, cells in zip(parts, zip(*some, strict=True), strict=True):
                _extend(parts[name], compact(_as_column(name, cells)))
        return cls({name: compact(np.concatenate(parts.pop(name))) for name in AnswerRow._fields})

    def __len__(self) -> int:
        return len(self.columns["task"])

    def __iter__(self) -> Iterator[AnswerRow]:
        return map(AnswerRow._make, self.cells(*AnswerRow._fields))

    def cells(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Yield these cells of each answer."""
        return zip(*(_as_cells(name, self.columns[name]) for name in names), strict=True)

    def where(self, chosen: np.ndarray) -> "AnswerTable":
        return AnswerTable({name: _taken(cells, chosen) for name, cells in self.columns.items()})


def _as_column(name: str, cells: Sequence[Any]) -> np.ndarray:
    if name == "seconds":
        return np.array(cells, dtype=float)
    if name == "answered_at":
        return np.array([*map(str.encode, cells)], dtype=bytes)
    return np.fromiter(cells, object, len(cells))


def _extend(parts: list[np.ndarray], part: np.ndarray) -> None:
    """Add a part, joined to those no longer than it. Many small ones would leave holes in the heap."""
    while parts and len(parts[-1]) <= len(part):
        part = compact(np.concatenate([parts.pop(), part]))
    parts.append(part)


def _as_cells(name: str, column: np.ndarray) -> Iterable[Any]:
    if name == "seconds":
        return (None if isnan(seconds) else seconds for seconds in map(float, column))
    return map(bytes.decode, column) if name == "answered_at" else column


def compact(cells: np.ndarray) -> np.ndarray:
    """Store a column as one cell if all of its cells are equal, or all NaN."""
    first = cells[:1]
    same = np.isnan(cells).all() if cells.dtype == float and np.isnan(first).any() else (cells == first).all()
    return np.broadcast_to(first.copy(), cells.shape) if same else cells


def as_frame(columns: Mapping[str, np.ndarray], index: pd.Index | None = None) -> pd.DataFrame:
    """Make a frame that shares these columns' memory."""
    series = {name: pd.Series(cells, index, cells.dtype, copy=False) for name, cells in columns.items()}
    return pd.DataFrame(series, copy=False)


def select(answers: pd.DataFrame, chosen: np.ndarray | pd.Series) -> pd.DataFrame:
    """Select rows as `answers[chosen]` does, but leave compact columns compact."""
    chosen = np.asarray(chosen)
    if chosen.all():
        return answers.copy(deep=False)
    columns = {name: _taken(cells.to_numpy(), chosen) for name, cells in answers.items()}
    return as_frame(columns, answers.index[chosen])


def _taken(cells: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    count = np.count_nonzero(chosen)
    return cells[:count] if count == len(cells) or cells.strides == (0,) else cells[chosen]
