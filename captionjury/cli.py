"""The `captionjury` command: Django's, with the data folder made and migrated on first use."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line, get_commands
from django.db import OperationalError, connection
from filelock import FileLock

from captionjury import __version__
from captionjury.home import home, make_home
from captionjury.packages import import_own_packages
from captionjury.server.logs import redact

STORES_NOTHING = {"analyze", "check", "check_machine", "help", "makemigrations"}
MIGRATES_ITSELF = {"migrate", "showmigrations", "sqlmigrate"}
READS_A_TABLE_AND_EXITS = {"analyze", "report"}
_MIGRATION_LOCK = 0xCA9710
#: Running the same migrations takes Django seconds.
_NEW_DATABASE = Path(__file__).with_name("new_database.sql")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "captionjury.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in ("--version", "version"):
        print(__version__)
        return
    import_own_packages()
    # Libraries and tables are millions of objects with few cycles. Looking for those often, or at exit, is slow.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if command in READS_A_TABLE_AND_EXITS:
        gc.disable()
    # Django's checks would load every page's code into a worker, which serves none.
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    if command == "web" and not os.environ.get("CAPTIONJURY_LOG_FORMAT"):
        os.environ["CAPTIONJURY_LOG_FORMAT"] = "json"
    needs_data = command not in STORES_NOTHING and not {"-h", "--help"} & set(sys.argv)
    try:
        if needs_data:
            _open_home()
        django.setup()
        logging.captureWarnings(settings.LOG_FORMAT == "json")
        if needs_data and command in get_commands() and command not in MIGRATES_ITSELF:
            _migrate()
        execute_from_command_line(["captionjury", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(redact(f"The database cannot be used: {error}"))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # `captionjury export … | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def _open_home() -> None:
    try:
        make_home()
    except OSError as error:
        sys.exit(f"The data folder {home()} cannot be used: {error.strerror}. Set CAPTIONJURY_HOME.")


def _migrate() -> None:
    from django.core.management.sql import emit_post_migrate_signal
    from django.db.migrations.executor import MigrationExecutor

    # Processes that start together must take turns, on one machine or on several.
    with FileLock(home() / "migrate.lock"):
        is_new = connection.vendor == "sqlite" and not connection.introspection.table_names()
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        elif is_new:
            connection.cursor().executescript(_NEW_DATABASE.read_text())
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _announce_migration()
            call_command("migrate", verbosity=0, interactive=False)
        elif is_new:
            _announce_migration()
            # Django makes the permissions on this signal.
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
        connection.close()


def _announce_migration() -> None:
    if settings.LOG_FORMAT == "json":
        logging.getLogger("captionjury.cli").info("Preparing the database")
    else:
        print(f"Preparing the database for {home()}", file=sys.stderr)
