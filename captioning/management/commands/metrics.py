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
from captioning.metrics.queueing import queue_metrics
from captioning.metrics.stored import MetricsResult
from jobs import commands
from jobs.waiting import wait_for


class Command(commands.Command):
    help = "Compute automatic caption metrics, each beside the human answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--references", type=Path, metavar="FILE", help="add these to the study first")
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
        if references:
            encoding = TextEncoding(options["encoding"], self.tell)
            self.tell(import_references(study, references, encoding=encoding))
        result = wait_for(queue_metrics(study, options["criterion"], pac), self.tell).result
        if options["format"] == "csv":
            with default_storage.open(result["file"]) as file:
                self.stdout.write(file.read().decode(), ending="")
        elif options["format"] == "json":
            self.stdout.write(json.dumps(result["metrics"], indent=1))
        else:
            self.stdout.write("\n\n".join(map(section_text, findings(MetricsResult(**result["metrics"])))))
