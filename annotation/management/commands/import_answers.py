from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.files.answers import ROLES, read_answers
from annotation.files.tables import parse_roles
from annotation.files.texts import TextEncoding
from annotation.importing.answers import import_answers
from annotation.management.arguments import add_table_arguments
from annotation.study.creating import find_study
from jobs import commands


class Command(commands.Command):
    help = "Add answers that were collected elsewhere to a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_table_arguments(parser)

    def handle(self, *args: Any, slug: str, file: Path, column: list[str], **options: Any) -> None:
        study = find_study(slug)
        answers = read_answers(
            file, parse_roles(column, ROLES), encoding=TextEncoding(options["encoding"], self.tell)
        )
        self.stdout.write(import_answers(study, answers))
