"""Keep PostgreSQL from a plan whose cost is the product of its tables' sizes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def without_nested_loops() -> Iterator[None]:
    """Join by hashing or merging, for queries that read most of a study. Read their rows inside the block.

    Just after an import, statistics may still call the tables empty, and nested scans of them then seem free.
    SQLite looks rows up by index whatever their number.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_nestloop = off")
        yield
        # The setting would last to the end of a caller's transaction.
        cursor.execute("SET LOCAL enable_nestloop TO DEFAULT")
