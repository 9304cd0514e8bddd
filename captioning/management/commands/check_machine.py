import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.conf import settings

from captioning.tuning.defaults import CAPTIONER
from jobs import commands
from jobs.errors import UserError


class Command(commands.Command):
    help = (
        "Run encoding, a round, each recipe and a step of each tuning method on the accelerator and on the "
        "processor, compare the results, and print the speed-ups. It uses made-up data, and touches no study."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--device", help="a torch device; cpu compares the processor with itself")
        parser.add_argument("--encoder", help=f"a hub name, a folder, or none (default: {settings.ENCODER})")
        parser.add_argument("--model", help=f"a captioner, likewise (default: {CAPTIONER})")
        parser.add_argument(
            "--only", default="", metavar="WORDS", help="the steps whose names have these words"
        )
        parser.add_argument("--format", choices=("text", "json"), default="text")

    def handle(self, *args: Any, encoder: str | None, model: str | None, only: str, **options: Any) -> None:
        # Slow: these import torch.
        from captioning.machine import wording
        from captioning.machine.checking import check_step
        from captioning.machine.finding import find_machine
        from captioning.machine.learning_steps import learning_steps
        from captioning.machine.loading import ModelName
        from captioning.machine.tuning_steps import tuning_steps

        steps = [
            *learning_steps(ModelName(encoder or settings.ENCODER, is_default=not encoder)),
            *tuning_steps(ModelName(model or CAPTIONER, is_default=not model)),
        ]
        if not (chosen := [step for step in steps if only in step.name]):
            raise UserError(
                f"No step has {only!r} in its name. They are: {', '.join(x.name for x in steps)}."
            )
        accelerator, machine = find_machine(options["device"], settings.DEVICE)
        say = self.tell if options["format"] == "json" else self.stdout.write
        say(f"{machine}\n\n{wording.heading()}")
        outcomes = []
        for step in chosen:
            outcomes.append(outcome := check_step(step, accelerator))
            say("\n".join(wording.lines_of(outcome)))
            if outcome.traceback:
                self.tell(outcome.traceback)
        say(f"\n{wording.summary(outcomes)}")
        faults = [each.step for each in outcomes if each.is_fault]
        if options["format"] == "json":
            found = {"passed": not faults, "machine": asdict(machine), "steps": [*map(asdict, outcomes)]}
            self.stdout.write(json.dumps(found, indent=1))
        if faults:
            raise UserError(f"This machine did not pass: {', '.join(faults)}.")
