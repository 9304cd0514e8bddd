from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from annotation.files.items import ROLES
from annotation.files.tables import parse_roles
from annotation.files.texts import TextEncoding
from annotation.importing.sources import open_source
from annotation.management.arguments import add_table_arguments
from annotation.study.creating import find_study
from jobs import commands
from jobs.waiting import wait_for
from learning.importing import read_vectors
from learning.registry import find_model
from learning.scoring import queue_staged, stage_items


class Command(commands.Command):
    help = "Score an items file with the study's model. Writes CSV with a score column."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_table_arguments(parser, answers=False)
        parser.add_argument("--images", type=Path, help="a folder or a zip (default: the file's folder)")
        parser.add_argument("--vectors", type=Path, help="an .npz file, for a model of imported vectors")
        parser.add_argument("--model", type=int, help="its number (default: the one in use)")
        parser.add_argument("--criterion", default="", help="default: the first")

    def handle(self, *args: Any, slug: str, file: Path, vectors: Path | None, **options: Any) -> None:
        model = find_model(find_study(slug), options["model"], options["criterion"])
        if vectors:
            read_vectors(vectors)  # so that a mistake in it is found at once, under the file's own name
        source = open_source(options["images"] or file.parent)
        encoding = TextEncoding(options["encoding"], self.tell)
        staged = stage_items(file, source, encoding, parse_roles(options["column"], ROLES))
        job = wait_for(queue_staged(model, staged, vectors), self.tell)
        self.tell(job.message)
        with default_storage.open(job.result["file"]) as scores:
            self.stdout.write(scores.read().decode(), ending="")
