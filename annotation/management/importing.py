from argparse import ArgumentParser
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from annotation.files.tables import parse_roles
from annotation.files.texts import TextEncoding
from annotation.management.arguments import add_table_arguments
from annotation.study.creating import find_study
from jobs import commands


class ImportCommand(commands.Command):
    """A command that adds one table to a study."""

    roles: Collection[str]
    import_table: Callable[..., str]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_table_arguments(parser, answers="answer" in self.roles)

    def handle(self, *args: Any, slug: str, file: Path, column: list[str], **options: Any) -> None:
        roles = parse_roles(column, self.roles)
        encoding = TextEncoding(options["encoding"], self.tell)
        self.stdout.write(self.import_table(find_study(slug), file, roles, encoding=encoding))
