"""Plain SQL for the answer cycle, whose queries take the ORM far longer to build than the database to run.

Every statement must run on both SQLite and PostgreSQL, but for those of a shared visit, which only PostgreSQL has.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction

# Threads queue here and not in SQLite, which makes a waiting writer sleep for up to 100 ms between tries.
_sqlite_writer = threading.RLock()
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
# The subquery runs before any row is read, so the study's advisory lock comes before the row's.
_LOCK = f"""SELECT {_BY_INDEX} FROM annotation_study
    WHERE id = %s AND (SELECT pg_advisory_xact_lock(%s::bigint)) IS NOT NULL FOR NO KEY UPDATE"""
_SHARE = f"""SELECT {_BY_INDEX} FROM annotation_annotator
    WHERE id = %s AND (SELECT pg_advisory_xact_lock_shared(%s::bigint)) IS NOT NULL FOR NO KEY UPDATE"""


class RunAlone(Exception):
    """A shared visit cannot go on beside others. It is rolled back, and run again with the study locked."""


class Sql:
    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.sqlite = self.connection.vendor == "sqlite"
        self._cursor = self.connection.cursor()
        self._pending: dict[str, tuple[Any, ...]] = {}
        self._is_outermost = False
        self._on_rollback: set[Callable[[], None]] = set()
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

    def run_last(self, statement: str, *values: Any) -> None:
        """End a PostgreSQL `transaction` with this write. The commit goes in the same message.

        So the rows that it changes are never locked while the database waits for this process.
        """
        pending, self._pending = self._pending | {statement: values}, {}
        statements = [*pending, "COMMIT"] if self._is_outermost else [*pending]
        # Only Django's cursor, which prepares nothing, can send several statements at once.
        with self.connection.cursor() as cursor:
            cursor.execute("; ".join(statements), [each for values in pending.values() for each in values])

    def time(self, moment: datetime) -> Any:
        return self.connection.ops.adapt_datetimefield_value(moment)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._is_outermost = not self.connection.in_atomic_block
        with _sqlite_writer if self.sqlite else nullcontext(), self._undoing(), transaction.atomic():
            try:
                yield
                self._flush()
            except RunAlone:
                if self._is_outermost:
                    # After a rollback of its own, psycopg would prepare every statement again.
                    self.connection.connection.pgconn.exec_(b"ROLLBACK")
                raise
            finally:
                self._pending = {}

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """Call `undo` if the present `transaction` fails, even at its commit."""
        self._on_rollback.add(undo)

    @contextmanager
    def _undoing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            for undo in self._on_rollback:
                undo()
            raise
        finally:
            self._on_rollback.clear()

    def lock(self, study: int) -> None:
        """Take `Study.lock`, in a transaction whose statements all go through indexes."""
        if not self.sqlite:
            self.rows(_LOCK, study, study)

    def share(self, study: int, annotator: int) -> None:
        """Keep `Study.lock` from others, and lock one annotator. This too has statements go through indexes."""
        self.rows(_SHARE, annotator, study)


def _preparing_cursor(connection: Any) -> Any:
    """Make a cursor that prepares statements, which Django's never does. Planning these costs more than running."""
    from psycopg import Cursor

    connection.prepare_threshold = 0
    return Cursor(connection)
