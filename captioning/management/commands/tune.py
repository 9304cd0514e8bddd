import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from annotation.study.creating import find_study
from captioning.tuning.forms import CommandForm
from captioning.tuning.runs import next_step, prompt_warning, resume, summary
from jobs import commands
from jobs.disk import output_file
from jobs.errors import UserError
from jobs.waiting import wait_for


class Command(commands.Command):
    help = "Tune a captioner on a study's images and a reward, and wait for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        commands.add_options(parser, CommandForm)
        parser.add_argument(
            "--resume",
            nargs="?",
            type=int,
            const=0,
            metavar="RUN",
            help="go on with a run that stopped, with the options it had (default: the latest)",
        )
        parser.add_argument("--output", type=Path, help="write the adapter here too, as a zip")
        parser.add_argument("--format", choices=("text", "json"), default="text")

    def handle(self, *args: Any, slug: str, output: Path | None, **options: Any) -> None:
        study = find_study(slug)
        if output and (output.is_dir() or not output.parent.is_dir()):
            raise UserError(f"{output} cannot be written: name a file in a folder that exists.")
        again = options["resume"] is not None
        job = resume(study, options["resume"] or None) if again else CommandForm(study, options).queue()
        self.tell(f"Run {job.pk}. If it stops: captionjury tune {slug} --resume {job.pk}")
        job = wait_for(job, self.tell)
        as_json = {"run": job.pk, "options": job.arguments["options"], **job.result}
        self.stdout.write(json.dumps(as_json, indent=1) if options["format"] == "json" else summary(job))
        if warning := prompt_warning(job):
            self.tell(warning)
        if output:
            with (
                output_file(output, "The Tuning page has it.") as copy,
                default_storage.open(job.result["file"]) as adapter,
            ):
                shutil.copyfileobj(adapter, copy)
        if hint := next_step(study, job):
            self.tell(hint)
