import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.plan.platforms import reach_warning
from annotation.study.creating import find_study
from annotation.study.members import find_account
from captioning.tuning.comparing import HELD_OUT, ComparisonForm
from jobs import commands
from jobs.errors import UserError
from jobs.waiting import wait_for


class Command(commands.Command):
    help = (
        "Make a leaderboard study of a tuning run's captions against the untuned captioner's, on images that "
        "the run has not seen. The last line printed is its invitation link."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the study that was tuned on")
        parser.add_argument("new", help="the new study's short name")
        parser.add_argument("--run", type=int, help="default: the latest")
        commands.add_options(parser, ComparisonForm, but="new")
        parser.add_argument(
            "--folder", type=Path, help="a folder or a zip, to use in place of the study's images"
        )
        parser.add_argument("--owner", metavar="USERNAME", help="default: only admins see the new study")
        parser.add_argument("--format", choices=("text", "json"), default="text")

    def handle(self, *args: Any, slug: str, folder: Path | None, owner: str | None, **options: Any) -> None:
        if folder and options["images"] != HELD_OUT:
            raise UserError("Give --images or --folder, not both.")
        form = ComparisonForm(find_study(slug), options, run=options["run"])
        job = wait_for(form.queue(find_account(owner) if owner else None, folder), self.tell)
        link = find_study(job.result["study"]).invitations.get().link
        self.tell(job.message)
        if warning := reach_warning(link):
            self.tell(warning)
        if options["format"] == "json":
            made = {name: job.result[name] for name in ("study", "systems", "images", "differing")}
            self.stdout.write(json.dumps(made | {"link": link, "message": job.message}, indent=1))
        else:
            self.tell("Its invitation link:")
            self.stdout.write(link)
