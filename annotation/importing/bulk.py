"""Write many rows without the ORM, which takes far longer to build such statements than they take to run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, models

from annotation.answering.sql import Sql

_FOR_BULK = {
    # SQLite's own 2 MB holds a small study's indexes, and would read a large one's again for every row.
    "cache_size": -64_000,
    # Each transaction touches pages all over a large index. By default they would be copied back after every one.
    "wal_autocheckpoint": 25_000,
}


def _field(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name)


def _column(field: Any) -> str:
    return connection.ops.quote_name(field.column)


def insert(
    model: type[models.Model], names: Sequence[str], rows: Sequence[tuple[Any, ...]], **shared: Any
) -> Sequence[int]:
    """Call it in a transaction, with values as the database takes them. Returns the rows' ids.

    Fields outside `names` are the same in all: as `shared` says, or else their defaults.
    """
    table, example = model._meta.db_table, model(**shared)
    rest = [each for each in model._meta.concrete_fields if each.name not in names and not each.primary_key]
    fields = [*(_field(model, name) for name in names), *rest]
    columns = ", ".join(map(_column, fields))
    common = tuple(each.get_db_prep_save(getattr(example, each.attname), connection) for each in rest)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(
                f"INSERT INTO {table} ({columns}) VALUES ({marks})", [row + common for row in rows]
            )
            # There is one writer at a time, so the ids have no gaps.
            last = cursor.execute("SELECT last_insert_rowid()").fetchone()[0]
            return range(last - len(rows) + 1, last + 1)
        cursor.execute(
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)",
            [table, len(rows)],
        )
        ids = sorted(pk for (pk,) in cursor.fetchall())
        with cursor.copy(f"COPY {table} (id, {columns}) FROM STDIN") as copy:
            for pk, row in zip(ids, rows, strict=True):
                copy.write_row((pk, *row, *common))
        return ids


def update(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    model = type(rows[0])
    fields = [_field(model, name) for name in names]
    changes = ", ".join(f"{_column(each)} = %s" for each in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s",
            [
                [*(each.get_db_prep_save(getattr(row, each.attname), cursor.db) for each in fields), row.pk]
                for row in rows
            ],
        )


@contextmanager
def large_cache() -> Iterator[None]:
    if not (sql := Sql()).sqlite:
        yield
        return
    before = {name: sql.value(f"PRAGMA {name}") for name in _FOR_BULK}
    for name, value in _FOR_BULK.items():
        sql.rows(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        for name, value in before.items():
            sql.rows(f"PRAGMA {name} = {value}")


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
        if not (sql := Sql()).sqlite:
            return
        before, self._version, now = self._version, sql.value("PRAGMA data_version"), time.monotonic()
        if before not in (None, self._version):
            self._busy_until = now + self.BUSY_SECONDS
        if now < self._busy_until:
            time.sleep(min(now - began, 0.2))
