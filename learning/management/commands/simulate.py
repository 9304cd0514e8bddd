import json
from argparse import ArgumentParser
from typing import Any

from annotation.study.creating import find_study
from jobs import commands
from jobs.waiting import wait_for
from learning.simulating import SimulationForm, summary_rows, summary_sentence


class Command(commands.Command):
    help = "Show what a budget of answers would buy, with simulated annotators."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        commands.add_options(parser, SimulationForm)
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        job = wait_for(SimulationForm(find_study(slug), options).queue(), self.tell)
        result = job.result["simulation"]
        if options["format"] == "json":
            self.stdout.write(json.dumps(result, indent=1))
            return
        self.stdout.write(f"{job.message} {result['source']}\n\n")
        header = ("Method", f"Answers to {result['target']:g}", "Range over runs", "Spearman at the end")
        for row in (header, *summary_rows(result)):
            self.stdout.write("{:<32}{:>16}{:>24}{:>21}".format(*row))
        if result["encoder_alone"] is not None:
            self.stdout.write(f"{'Encoder alone':<32}{result['encoder_alone']:>61.3f}")
        self.stdout.write(f"\n{summary_sentence(result)}")
