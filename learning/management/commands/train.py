from argparse import ArgumentParser
from typing import Any

from annotation.studies import find_study
from jobs import commands
from jobs.waiting import wait_for
from learning.scheduling import RECIPES, queue_training


class Command(commands.Command):
    help = "Train a model on a study's answers, and wait for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--recipe", default="ranker", help=f"one of: {', '.join(RECIPES)}")

    def handle(self, *args: Any, slug: str, recipe: str, **options: Any) -> None:
        self.stdout.write(wait_for(queue_training(find_study(slug), recipe), self.tell).message)
