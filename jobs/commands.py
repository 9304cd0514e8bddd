"""What every command shares: results on standard output, progress and mistakes on standard error."""

import io
import sys
import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.forms import Form

from jobs.errors import UserError


class Command(BaseCommand):
    requires_system_checks = ()
    _told_at = 0.0
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def run_from_argv(self, argv: list[str]) -> None:
        # A redirected export is the same bytes whatever the system's locale and line ending.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="", line_buffering=sys.stdout.isatty())
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(str(error)) from error

    def tell(self, line: str) -> None:
        self.stderr.write(line, style_func=str)

    def progress(self, fraction: float, message: str) -> None:
        if time.monotonic() - self._told_at > 2:
            self._told_at = time.monotonic()
            self.tell(message)


def add_options(parser: ArgumentParser, form: type[Form], *, but: str = "") -> None:
    """Add a flag for each of a form's fields. The form checks their values."""
    for name, field in form.base_fields.items():
        if name != but:
            choices = ", ".join(str(value) for value, _ in getattr(field, "choices", ()))
            sentences = [str(field.help_text)]
            if choices:
                sentences.append(f"One of: {choices}.")
            if field.initial:
                sentences.append(f"Default: {field.initial}.")
            parser.add_argument(f"--{name}", default=field.initial, help=" ".join(sentences).strip())
