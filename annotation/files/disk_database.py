"""A temporary SQLite database, for look-ups that may be too large for memory."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import gettempdir

from annotation.files.disk_list import no_room


@contextmanager
def disk_database() -> Iterator[sqlite3.Connection]:
    """Open an empty database whose file goes when it is closed or the process dies."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.OperationalError as error:  # the main database's errors are Django's own
        # SQLite's default is not Python's.
        usual = "/var/tmp" if os.access("/var/tmp", os.W_OK) else gettempdir()
        folder = os.environ.get("SQLITE_TMPDIR") or os.environ.get("TMPDIR") or usual
        raise no_room(folder, str(error)) from None
