import json
from argparse import ArgumentParser
from typing import Any

from analysis.report.formats.markdown import escape, section_text
from analysis.report.layout.judges import judges_section
from analysis.report.plain import plain
from analysis.studies import study_judges
from annotation.files.writing import lines
from annotation.study.creating import find_study
from captioning.judging.calls import export_calls
from captioning.judging.forms import SWITCHES, JudgeForm
from jobs import commands
from jobs.waiting import wait_for


class Command(commands.Command):
    help = "Have a model answer a study's questions. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--model",
            help="A transformers model's name or folder, or `endpoint`. Default: the endpoint if there is one, "
            "else the first of CAPTIONJURY_JUDGE_LOCAL_MODELS.",
        )
        commands.add_options(parser, JudgeForm, but="model")
        for name, (label, meaning) in SWITCHES.items():
            parser.add_argument(
                f"--{name.replace('_', '-')}", action="store_true", help=f"{label}. {meaning}"
            )
        parser.add_argument("--format", choices=["md", "json"], default="md")
        parser.add_argument(
            "--calls",
            action="store_true",
            help="Ask nothing, and write every score, reason, cause and count of tokens so far as CSV.",
        )

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        study = find_study(slug)
        if options["calls"]:
            for part in lines(export_calls(study), "csv"):
                self.stdout.write(part, ending="")
            return
        job = wait_for(JudgeForm(study, options, any_model=True).queue(), self.tell)
        criterion, figures = study_judges(study)
        if options["format"] == "json":
            result = job.result["judge"] | {"criterion": criterion, "judges": plain(figures)}
            self.stdout.write(json.dumps(result, indent=1))
        else:
            self.stdout.write("\n\n".join(map(escape, job.message.splitlines())))
            if figures:
                self.stdout.write(f"\n{section_text(judges_section(figures, criterion))}")
