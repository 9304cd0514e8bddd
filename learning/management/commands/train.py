from argparse import ArgumentParser
from typing import Any

from annotation.study.creating import find_study
from jobs import commands
from jobs.waiting import wait_for
from learning.forms import TrainingForm


class Command(commands.Command):
    help = "Train a model on a study's answers or earlier ratings, and wait for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        commands.add_options(parser, TrainingForm)

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        self.stdout.write(wait_for(TrainingForm(find_study(slug), options).queue(), self.tell).message)
