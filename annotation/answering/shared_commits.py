"""Let requests that wait together for SQLite share one transaction, and so one write to disk."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from django.db import IntegrityError, OperationalError

from annotation.answering.sql import Sql

Key = TypeVar("Key")
T = TypeVar("T")

#: Between tries for the write lock. SQLite's own pauses grow to 100 ms, and miss the gaps that an import leaves.
RETRY_SECONDS = 0.001


def commit_together(sql: "SharedSql", works: Mapping[Key, Callable[[Sql], T]]) -> dict[Key, T]:
    """Run the works in one transaction, and return their results once it is on disk.

    One that raises writes nothing and is left out of the results. The others then run again, so they must change
    nothing outside the database. If the transaction cannot begin or commit, that error is raised; but if a
    constraint refuses the commit, all are left out.
    """
    remaining = dict(works)
    while remaining:
        try:
            with sql.shared_transaction():
                return {key: _run(key, work, sql) for key, work in remaining.items()}
        except _WorkFailed as failure:
            del remaining[failure.key]
        except IntegrityError:
            # Foreign keys are checked at the commit, which does not say whose row broke one.
            break
    return {}


class _WorkFailed(Exception):
    def __init__(self, key: Any) -> None:
        self.key = key


def _run(key: object, work: Callable[[Sql], T], sql: Sql) -> T:
    try:
        result = work(sql)
    except Exception as error:
        raise _WorkFailed(key) from error
    # After an error that the work caught, Django or SQLite may drop the transaction without a word.
    if sql.connection.needs_rollback or not sql.connection.connection.in_transaction:
        raise _WorkFailed(key)
    return result


class SharedSql(Sql):
    """The `Sql` of a shared transaction. It uses SQLite's own cursor, without Django's wrappers."""

    def __init__(self) -> None:
        super().__init__()
        self._sqlite_cursor = self.connection.connection.cursor()

    def rows(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        with self.connection.wrap_database_errors:
            return self._sqlite_cursor.execute(_with_question_marks(statement), values).fetchall()

    def run(self, statement: str, *values: Any) -> int:
        with self.connection.wrap_database_errors:
            return self._sqlite_cursor.execute(_with_question_marks(statement), values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Stay in the shared transaction. No savepoint is needed, since an error rolls all of it back."""
        yield

    @contextmanager
    def shared_transaction(self) -> Iterator[None]:
        """Open a transaction as soon as no other process writes, waiting as long as the connection would."""
        timeout_ms = self.value("PRAGMA busy_timeout")
        deadline = time.monotonic() + timeout_ms / 1000
        with ExitStack() as stack:
            self.rows("PRAGMA busy_timeout = 0")
            try:
                while not self._begin(stack, deadline):
                    time.sleep(RETRY_SECONDS)
            finally:
                self.rows(f"PRAGMA busy_timeout = {timeout_ms}")
            yield

    def _begin(self, stack: ExitStack, deadline: float) -> bool:
        """Try once to open a transaction on the stack. Past the deadline, a locked database is an error."""
        try:
            stack.enter_context(super().transaction())
        except OperationalError as error:
            is_locked = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            if is_locked and time.monotonic() < deadline:
                return False
            raise
        return True


@lru_cache(maxsize=256)
def _with_question_marks(statement: str) -> str:
    return statement.replace("%s", "?")
