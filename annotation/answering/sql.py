"""Plain SQL for the answer cycle, whose queries take the ORM far longer to build than the database to run.

Every statement must run on both SQLite and PostgreSQL.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction

# Threads queue here and not in the database. SQLite makes a waiting writer sleep for up to 100 ms between tries,
# and PostgreSQL wakes every waiter at each commit. There is one queue for SQLite, and one a study for PostgreSQL.
_turns: "defaultdict[int | None, threading.RLock]" = defaultdict(threading.RLock)
# A plan is made once, perhaps while the tables are nearly empty, and must still suit them when they are full.
_BY_INDEX = " || ".join(
    [
        "set_config('plan_cache_mode', 'force_generic_plan', TRUE)",
        *(
            f"set_config('{name}', 'off', TRUE)"
            for name in ("jit", "enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin")
        ),
    ]
)


class Sql:
    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.sqlite = self.connection.vendor == "sqlite"
        self._cursor = self.connection.cursor()
        self._pending: dict[str, tuple[Any, ...]] = {}
        if not self.sqlite:
            self._cursor.cursor = _preparing_cursor(self.connection.connection)

    def rows(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        self._flush()
        self._cursor.execute(statement, values)
        return self._cursor.fetchall()

    def value(self, statement: str, *values: Any) -> Any:
        """Return the first cell, or None if there is no row."""
        rows = self.rows(statement, *values)
        return rows[0][0] if rows else None

    def run(self, statement: str, *values: Any) -> int:
        """Run a statement, and return how many rows it changed."""
        self._flush()
        self._cursor.execute(statement, values)
        return self._cursor.rowcount

    def run_soon(self, statement: str, *values: Any) -> None:
        """Run a write within `transaction`. PostgreSQL gets it in one message with those that directly follow.

        Different statements must be on different tables. The ORM does not see it until this object next runs one.
        """
        if self.sqlite:
            self.run(statement, *values)
            return
        if statement in self._pending:
            self._flush()
        self._pending[statement] = values

    def _flush(self) -> None:
        if pending := self._pending:
            self._pending = {}
            steps = ", ".join(f"step{at} AS ({each})" for at, each in enumerate(pending))
            self._cursor.execute(
                f"WITH {steps} SELECT", [each for values in pending.values() for each in values]
            )

    def time(self, moment: datetime) -> Any:
        return self.connection.ops.adapt_datetimefield_value(moment)

    @contextmanager
    def transaction(self, study: int | None = None) -> Iterator[None]:
        with _turns[None if self.sqlite else study], transaction.atomic():
            try:
                yield
                self._flush()
            finally:
                self._pending = {}

    def lock(self, study: int, columns: str = "id") -> tuple[Any, ...]:
        """Take `Study.lock` and read these columns, in a transaction whose statements all go through indexes."""
        if self.sqlite:
            return self.rows(f"SELECT {columns} FROM annotation_study WHERE id = %s", study)[0]
        statement = f"SELECT {columns}, {_BY_INDEX} FROM annotation_study WHERE id = %s FOR NO KEY UPDATE"
        return self.rows(statement, study)[0][:-1]


def _preparing_cursor(connection: Any) -> Any:
    """Make a cursor that prepares statements, which Django's never does. Planning these costs more than running."""
    from psycopg import Cursor

    connection.prepare_threshold = 0
    return Cursor(connection)
