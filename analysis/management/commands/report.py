from argparse import ArgumentParser
from typing import Any

from analysis.management.output import ReportCommand
from analysis.studies import study_report
from annotation.study.creating import find_study


class Command(ReportCommand):
    help = "Write a study's report on agreement and timing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        super().add_arguments(parser)

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        report = study_report(find_study(slug), self.options(options))
        self.deliver(report, options["format"], options["output"])
