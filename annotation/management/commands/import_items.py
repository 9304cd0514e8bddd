from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.files.items import ROLES, read_items
from annotation.files.tables import parse_roles
from annotation.importing.items import import_items
from annotation.importing.sources import open_source
from annotation.management.arguments import add_table_arguments
from annotation.studies import find_study
from jobs import commands


class Command(commands.Command):
    help = "Add items, each an image with a caption, to a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_table_arguments(parser)
        parser.add_argument("--images", type=Path, help="a folder or a zip (default: the file's folder)")

    def handle(self, *args: Any, slug: str, file: Path, images: Path | None, **options: Any) -> None:
        study = find_study(slug)
        rows = read_items(file, parse_roles(options["column"], ROLES))
        self.stdout.write(import_items(study, rows, open_source(images or file.parent), self.progress))
