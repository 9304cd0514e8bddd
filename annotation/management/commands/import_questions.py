from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.files.tables import parse_roles
from annotation.files.texts import TextEncoding
from annotation.importing.questions import ROLES, import_questions
from annotation.management.arguments import add_table_arguments
from annotation.study.creating import find_study
from jobs import commands


class Command(commands.Command):
    help = "Add a fixed list of questions to a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_table_arguments(parser, answers=False)

    def handle(self, *args: Any, slug: str, file: Path, column: list[str], **options: Any) -> None:
        roles = parse_roles(column, ROLES)
        encoding = TextEncoding(options["encoding"], self.tell)
        self.stdout.write(import_questions(find_study(slug), file, roles, encoding=encoding))
