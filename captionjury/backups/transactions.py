"""The long transactions of a backup and a restore, on each database."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from annotation.importing.bulk import query
from captionjury.backups.schema import own_tables


def lift_time_limits() -> None:
    """Let this transaction take as long as it needs."""
    if connection.vendor == "postgresql":
        query("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")


@contextmanager
def one_moment() -> Iterator[None]:
    """Show every read in the block the same database, while no writer waits."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would begin IMMEDIATE, which takes the write lock.
        query("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Keep other writers out, and undo everything on failure. Both databases can take back a dropped table."""
    # SQLite changes a schema only with its foreign keys off, and cannot turn them off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic(durable=True):
        lift_time_limits()
        if connection.vendor == "postgresql":
            query(f"LOCK TABLE {', '.join(map(connection.ops.quote_name, own_tables()))}")
        yield


@contextmanager
def bulk_load() -> Iterator[None]:
    """Check foreign keys once at the end, which is far faster than row by row."""
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints()
        return
    tables = [*map(connection.ops.quote_name, own_tables())]
    keys = query(
        "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
        tables,
    )
    for table, name, _ in keys:
        query(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    query(f"ANALYZE {', '.join(tables)}")
    for table, name, definition in keys:
        query(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
