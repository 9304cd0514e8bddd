"""The ids that an items file has used so far. They are on disk, since there may be millions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from annotation.files.disk_database import disk_database

_TABLE = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -8000;
CREATE TABLE used (code PRIMARY KEY, line, times) WITHOUT ROWID;
"""


class UsedIds:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._cursor = database.executescript(_TABLE)

    def add(self, code: str, line: int) -> tuple[int, int]:
        """Note a use of the id. Returns the line of its first use, and how many it has had."""
        if self._cursor.execute("INSERT OR IGNORE INTO used VALUES (?, ?, 1)", (code, line)).rowcount:
            return line, 1
        self._cursor.execute("UPDATE used SET times = times + 1 WHERE code = ?", (code,))
        return self._cursor.execute("SELECT line, times FROM used WHERE code = ?", (code,)).fetchone()


@contextmanager
def used_ids() -> Iterator[UsedIds]:
    with disk_database() as database:
        yield UsedIds(database)
