"""A sequence of rows that waits on disk, for readers that pass over a long file many times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from annotation.files.disk_list import DiskList

_PART_ROWS = 1000
T = TypeVar("T")


class DiskRows(Sequence[T]):
    """`packed` has each row as built-in types, and `unpack` makes the row of them. Indexing reads from the start."""

    def __init__(self, packed: Iterable[tuple[Any, ...]], unpack: Callable[..., T]) -> None:
        self._parts, self._unpack, self._length = DiskList(), unpack, 0
        rest = iter(packed)
        while some := [*islice(rest, _PART_ROWS)]:
            self._parts.add(some)
            self._length += len(some)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        return (self._unpack(*row) for part in self._parts for row in part)

    def __reversed__(self) -> Iterator[T]:
        for number in reversed(range(0, self._length, _PART_ROWS)):
            part = next(islice(self._parts, number // _PART_ROWS, None))
            yield from (self._unpack(*row) for row in reversed(part))

    def __getitem__(self, at: Any) -> Any:
        places = range(self._length)[at]
        if isinstance(places, range):
            return [*islice(self, places.start, places.stop, places.step)]
        return next(islice(self, places, None))
