"""Write many rows without the ORM, which takes far longer to build such statements than they take to run."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain, islice
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.utils import timezone

from annotation.models import Answer, Ticket

_NEXT_IDS = "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)"
#: Few sizes, since each is compiled anew. SQLite takes 32,766 values in one statement.
_ROWS_A_STATEMENT = (1000, 100, 1)
_FOR_BULK = {
    # SQLite's own 2 MB holds a small study's indexes, and would read a large one's again for every row.
    "cache_size": -64_000,
    # Each transaction touches pages all over a large index. By default they would be copied back after every one.
    "wal_autocheckpoint": 25_000,
    # A statement of many rows keeps a copy of each page that it changes, by default in a file. 2 is memory.
    "temp_store": 2,
}


def query(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    """Run one statement, and return its rows if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


def _is_sqlite() -> bool:
    return connection.vendor == "sqlite"


def _field(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name)


def _prepared(row: models.Model, fields: Iterable[Any]) -> tuple[Any, ...]:
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up again for every value
    return tuple(each.get_db_prep_save(getattr(row, each.attname), database) for each in fields)


def load(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], rows_at_once: int) -> None:
    """Insert rows in the fastest way that the database has. Values must be as it takes them."""
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if _is_sqlite():
            marks, rest = ", ".join(["%s"] * len(columns)), iter(rows)
            # Django keeps in memory whatever one call is given.
            while some := [*islice(rest, rows_at_once)]:
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", some)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def insert(
    model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[Any]], **shared: Any
) -> Sequence[int]:
    """Load new rows, and return their ids. Call it in a transaction.

    Fields outside `names` are the same in all: as `shared` says, or else their defaults.
    """
    table = model._meta.db_table
    rest = [each for each in model._meta.concrete_fields if each.name not in names and not each.primary_key]
    columns = [_field(model, name).column for name in names] + [each.column for each in rest]
    common = _prepared(model(**shared), rest)
    if _is_sqlite():
        _insert_in_groups(table, columns, rows, common)
        # There is one writer at a time, so the ids have no gaps.
        [(last,)] = query("SELECT last_insert_rowid()")
        return range(last - len(rows) + 1, last + 1)
    ids = sorted(pk for (pk,) in query(_NEXT_IDS, table, len(rows)))
    load(table, ["id", *columns], ((pk, *row, *common) for pk, row in zip(ids, rows, strict=True)), len(rows))
    return ids


def _insert_in_groups(
    table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], common: Sequence[Any]
) -> None:
    """Insert many rows a statement, so that SQLite opens the indexes and takes the `common` values once for all."""
    quote = connection.ops.quote_name
    width = len(columns) - len(common)
    start = f"INSERT INTO {quote(table)} ({', '.join(map(quote, columns))}) SELECT *{', %s' * len(common)}"
    marks = f"({', '.join(['%s'] * width)})"
    done = 0
    with connection.cursor() as cursor:
        for size in _ROWS_A_STATEMENT:
            if starts := range(done, len(rows) - size + 1, size):
                groups = [[*chain(common, *rows[at : at + size])] for at in starts]
                cursor.executemany(f"{start} FROM (VALUES {', '.join([marks] * size)})", groups)
                done += len(starts) * size


def stored_moments(moments: Iterable[str]) -> list[str | None]:
    """Turn times in UTC, as `datetime.isoformat` writes them, into what the database takes. "" is no time."""
    if _is_sqlite():
        return [moment.removesuffix("+00:00").replace("T", " ") or None for moment in moments]
    return [moment or None for moment in moments]


def update(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    model = type(rows[0])
    fields = [_field(model, name) for name in names]
    changes = ", ".join(f"{connection.ops.quote_name(each.column)} = %s" for each in fields)
    values = [(*_prepared(row, fields), row.pk) for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", values)


@contextmanager
def large_cache() -> Iterator[None]:
    wanted = _FOR_BULK if _is_sqlite() and not connection.in_atomic_block else {}
    before = {name: query(f"PRAGMA {name}")[0][0] for name in wanted}
    for name, value in wanted.items():
        query(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        for name, value in before.items():
            query(f"PRAGMA {name} = {value}")


class Pace:
    """Sizes an import's transactions by the time that they take, and leaves gaps between them if others write.

    SQLite has no queue of writers: one that waits only tries again now and then, and must find a gap.
    """

    #: How long after a ticket or an answer annotators are taken to be at work.
    AT_WORK_FOR = timedelta(seconds=30)
    #: How long a transaction should take while they are, and the gap after it.
    SHORT_SECONDS, SHORT_GAP = 0.02, 0.01
    #: The same otherwise. A commit writes every index page that it touched, so long ones cost less for each
    #: row. The gap is left only if another connection has just written, and outlasts SQLite's wait between tries.
    LONG_SECONDS, LONG_GAP = 0.5, 0.11
    FEWEST_ROWS, MOST_ROWS = 100, 30_000

    def __init__(self) -> None:
        self._version = None
        self._at_work_until = timezone.now()
        self._rows_a_second = 10_000.0

    @property
    def rows(self) -> int:
        """How many rows the next transaction should write."""
        seconds = self.SHORT_SECONDS if self._annotators_wait() else self.LONG_SECONDS
        return min(max(int(round(self._rows_a_second * seconds, -2)), self.FEWEST_ROWS), self.MOST_ROWS)

    @contextmanager
    def turn(self, rows: int = 0) -> Iterator[None]:
        """Go round one transaction, which writes this many rows."""
        began = time.perf_counter()
        yield
        took = time.perf_counter() - began
        if rows >= self.FEWEST_ROWS:
            # It slows down at once, and speeds up by steps.
            self._rows_a_second = min(rows / took, self._rows_a_second * 1.5)
        if not _is_sqlite() or connection.in_atomic_block:
            return
        before = self._version
        [(self._version,)] = query("PRAGMA data_version")
        if self._annotators_wait():
            # Or else the next annotator's commit would copy these pages back. It blocks no writer.
            query("PRAGMA wal_checkpoint(PASSIVE)")
            time.sleep(self.SHORT_GAP)
        elif before not in (None, self._version):
            time.sleep(min(took, self.LONG_GAP))

    def _annotators_wait(self) -> bool:
        """Say whether a transaction would keep annotators waiting, in any study. On PostgreSQL none does."""
        if not _is_sqlite():
            return False
        if timezone.now() >= self._at_work_until:
            dealt = Ticket.objects.values_list("dealt_at", flat=True).last()
            answered = Answer.objects.filter(batch=None).values_list("answered_at", flat=True).last()
            # A time that lies ahead comes from another computer's clock.
            if past := [each for each in (dealt, answered) if each and each <= timezone.now()]:
                self._at_work_until = max(past) + self.AT_WORK_FOR
        return timezone.now() < self._at_work_until
