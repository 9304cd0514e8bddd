from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.study.creating import find_study
from jobs import commands
from learning.importing import import_vectors, read_vectors


class Command(commands.Command):
    help = "Give a study vectors that were made elsewhere, in place of its encoder's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="an .npz file")
        parser.add_argument(
            "--encoder", default="", help="the model that made them; it encodes what is missing"
        )
        parser.add_argument(
            "--separate-spaces", action="store_true", help="image and caption vectors come from two models"
        )

    def handle(self, *args: Any, slug: str, file: Path, encoder: str, **options: Any) -> None:
        study, parts = find_study(slug), read_vectors(file)
        self.stdout.write(import_vectors(study, parts, encoder, separate_spaces=options["separate_spaces"]))
