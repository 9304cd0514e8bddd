"""A table's rows as lines of JSON that mean the same on SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from annotation.importing import bulk

Model = type[models.Model]
_PLAIN = (models.IntegerField, models.FloatField, models.BooleanField, models.CharField, models.TextField)


def fields(model: Model) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.local_concrete_fields}


def rows_at_once(model: Model) -> int:
    # One row may hold all of a study's scores.
    return 20 if any(isinstance(field, models.BinaryField) for field in fields(model).values()) else 1000


def dump(model: Model) -> Iterator[bytes]:
    # JSON travels as its text, which keeps `null` apart from NULL and every number as it was written.
    columns = [
        Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields(model).values()
    ]
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(rows_at_once(model)):
        yield f"{encode(row)}\n".encode()


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def load(model: Model, columns: list[str], lines: Iterable[bytes]) -> None:
    rows = _parse([fields(model)[name] for name in columns], lines)
    bulk.load(model._meta.db_table, columns, rows, rows_at_once(model))


def _parse(columns: list[models.Field], lines: Iterable[bytes]) -> Iterator[list[Any]]:
    readers = [(place, read) for place, field in enumerate(columns) if (read := _reader(field))]
    for line in lines:
        row = json.loads(line)
        for place, read in readers:
            if row[place] is not None:
                row[place] = read(row[place])
        yield row


def _reader(field: models.Field) -> Callable[[Any], Any] | None:
    if isinstance(field, models.ForeignKey):
        return _reader(field.target_field)
    if isinstance(field, (*_PLAIN, models.JSONField)):
        return None
    if isinstance(field, models.BinaryField):
        return partial(base64.b64decode, validate=True)
    database = connections[DEFAULT_DB_ALIAS]
    return lambda text: field.get_db_prep_save(field.to_python(text), database)


def last_id(model: Model) -> int:
    """Find the highest id that the table has ever given out."""
    if not isinstance(key := model._meta.pk, models.AutoField):
        return 0
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        return bulk.query("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", table)[0][0] or 0
    statement = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
    return bulk.query(statement, connection.ops.quote_name(table), key.column)[0][0] or 0


def resume_ids(model: Model, last: int) -> None:
    if not isinstance(key := model._meta.pk, models.AutoField):
        return
    table = model._meta.db_table
    last = max(last, model._base_manager.aggregate(top=models.Max("pk"))["top"] or 0)
    if connection.vendor == "sqlite":
        bulk.query("DELETE FROM sqlite_sequence WHERE name = %s", table)
        bulk.query("INSERT INTO sqlite_sequence VALUES (%s, %s)", table, last)
    elif last:
        statement = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
        bulk.query(statement, connection.ops.quote_name(table), key.column, last)
