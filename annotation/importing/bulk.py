"""Write many rows without the ORM, which takes far longer to build such statements than they take to run."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

_NEXT_IDS = "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)"
_FOR_BULK = {
    # SQLite's own 2 MB holds a small study's indexes, and would read a large one's again for every row.
    "cache_size": -64_000,
    # Each transaction touches pages all over a large index. By default they would be copied back after every one.
    "wal_autocheckpoint": 25_000,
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
    model: type[models.Model], names: Sequence[str], rows: Sequence[tuple[Any, ...]], **shared: Any
) -> Sequence[int]:
    """Load new rows, and return their ids. Call it in a transaction.

    Fields outside `names` are the same in all: as `shared` says, or else their defaults.
    """
    table = model._meta.db_table
    rest = [each for each in model._meta.concrete_fields if each.name not in names and not each.primary_key]
    columns = [_field(model, name).column for name in names] + [each.column for each in rest]
    common = _prepared(model(**shared), rest)
    if _is_sqlite():
        load(table, columns, (row + common for row in rows), len(rows))
        # There is one writer at a time, so the ids have no gaps.
        [(last,)] = query("SELECT last_insert_rowid()")
        return range(last - len(rows) + 1, last + 1)
    ids = sorted(pk for (pk,) in query(_NEXT_IDS, table, len(rows)))
    load(table, ["id", *columns], ((pk, *row, *common) for pk, row in zip(ids, rows, strict=True)), len(rows))
    return ids


def update(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    model = type(rows[0])
    fields = [_field(model, name) for name in names]
    changes = ", ".join(f"{connection.ops.quote_name(each.column)} = %s" for each in fields)
    values = [(*_prepared(row, fields), row.pk) for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", values)


@contextmanager
def large_cache() -> Iterator[None]:
    wanted = _FOR_BULK if _is_sqlite() else {}
    before = {name: query(f"PRAGMA {name}")[0][0] for name in wanted}
    for name, value in wanted.items():
        query(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        for name, value in before.items():
            query(f"PRAGMA {name} = {value}")


class Pace:
    """SQLite has no queue of writers: one that waits only tries again now and then, and must find a gap."""

    #: How long after another connection's commit it is taken to want more.
    BUSY_SECONDS = 3

    def __init__(self) -> None:
        self._version, self._busy_until = None, 0.0

    @property
    def alone(self) -> bool:
        """Whether it has an SQLite database to itself."""
        return self._version is not None and time.monotonic() >= self._busy_until

    @contextmanager
    def turn(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        if not _is_sqlite():
            return
        before, now = self._version, time.monotonic()
        [(self._version,)] = query("PRAGMA data_version")
        if before not in (None, self._version):
            self._busy_until = now + self.BUSY_SECONDS
        if now < self._busy_until:
            time.sleep(min(now - began, 0.2))
