import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from analysis.report.formats.markdown import section_text
from annotation.files.texts import TextEncoding
from annotation.importing.references import import_references
from annotation.management.arguments import add_encoding_argument
from annotation.study.creating import find_study
from captioning.extra import require
from captioning.metrics.findings import findings
from captioning.metrics.object_files import read_objects, read_vocabulary
from captioning.metrics.queueing import ObjectLists, queue_metrics
from captioning.metrics.stored import MetricsResult
from jobs import commands
from jobs.waiting import wait_for


class Command(commands.Command):
    help = "Compute automatic caption metrics, each beside the human answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--references", type=Path, metavar="FILE", help="add these to the study first")
        parser.add_argument(
            "--objects",
            type=Path,
            metavar="FILE",
            help="each image's objects, for CHAIR; later runs keep them",
        )
        parser.add_argument(
            "--vocabulary",
            type=Path,
            metavar="FILE",
            help="the objects that CHAIR counts, with synonyms; default: COCO's",
        )
        parser.add_argument(
            "--forget-objects", action="store_true", help="drop the last run's objects and vocabulary"
        )
        add_encoding_argument(parser)
        parser.add_argument(
            "--pac", type=Path, metavar="FILE", help="a PAC-S checkpoint that the worker can read"
        )
        parser.add_argument("--criterion", default="", help="default: the first that people have answered")
        parser.add_argument("--format", choices=["md", "json", "csv"], default="md", help="csv is by item")

    def handle(
        self, *args: Any, slug: str, references: Path | None, pac: Path | None, **options: Any
    ) -> None:
        require("pycocoevalcap", "nltk")
        study = find_study(slug)
        encoding = TextEncoding(options["encoding"], self.tell)
        lists = ObjectLists() if options["forget_objects"] else ObjectLists.of_last_run(study)
        if path := options["objects"]:
            lists.objects = read_objects(study, path, path.name, encoding)
        if path := options["vocabulary"]:
            lists.vocabulary = read_vocabulary(path, path.name, encoding)
        if references:
            self.tell(import_references(study, references, encoding=encoding))
        result = wait_for(queue_metrics(study, options["criterion"], pac, lists=lists), self.tell).result
        if options["format"] == "csv":
            with default_storage.open(result["file"]) as file:
                self.stdout.write(file.read().decode(), ending="")
        elif options["format"] == "json":
            self.stdout.write(json.dumps(result["metrics"], indent=1))
        else:
            self.stdout.write("\n\n".join(map(section_text, findings(MetricsResult(**result["metrics"])))))
