"""Keep a long table's parts on disk between passes."""

import marshal
import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any

from jobs.errors import UserError

_IN_MEMORY = 2**20


def no_room(folder: str, cause: str | None) -> UserError:
    return UserError(f"A working copy cannot be kept in {folder}: {cause}. Make room, or set TMPDIR.")


def packed(column: list[Any]) -> list[Any]:
    """Shorten a column whose values are all the same to that one value. Most of a file's columns are such."""
    # 0.0 equals -0.0, which is written differently.
    same = column and type(column[0]) is not float and column.count(column[0]) == len(column)
    return column[:1] if same else column


def unpacked(column: list[Any], length: int) -> list[Any]:
    return column * length if len(column) == 1 else column


class DiskList:
    """Parts hold only built-in types. The file has no name, so a killed import leaves nothing behind."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._sizes: list[int] = []
        weakref.finalize(self, self._file.close)

    def add(self, part: Any) -> None:
        try:
            self._sizes.append(self._file.write(marshal.dumps(part)))
            self._file.flush()
        except OSError as error:
            raise no_room(gettempdir(), error.strerror) from None

    def __iter__(self) -> Iterator[Any]:
        at = 0
        for size in self._sizes:
            self._file.seek(at)
            at += size
            yield marshal.loads(self._file.read(size))
