"""What `report` and `analyze` share."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.options import checked_options
from analysis.report.assembly import Options, Report
from analysis.report.formats import BY_SUFFIX, FORMATS
from analysis.stats.alt_test import EPSILONS
from annotation.vocabulary import DEFAULT_MARGIN
from jobs import commands
from jobs.disk import output_file
from jobs.errors import UserError


class ReportCommand(commands.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=FORMATS, help="default: by the output's suffix, else html")
        parser.add_argument("--criterion", help="default: the first")
        parser.add_argument("--output", type=Path, help="default: standard output")
        parser.add_argument(
            "--seed", type=int, default=Options.seed, help="for what is sampled in large studies"
        )
        text = (
            f"how near to 0.5 the win rate of level systems is (default: the study's, else {DEFAULT_MARGIN})"
        )
        parser.add_argument("--margin", type=float, help=text)
        advised = ", ".join(f"{epsilon} for {who}" for epsilon, who in EPSILONS.items())
        text = f"the margin of a model judge's alternative annotator test: {advised} (default: {Options.epsilon})"
        parser.add_argument("--epsilon", type=float, default=Options.epsilon, help=text)
        for name, what in (("seconds", "saving in time"), ("kappa", "gain in κ")):
            default = getattr(Options, f"smallest_{name}")
            text = f"the smallest {what} worth detecting (default: {default:g})"
            parser.add_argument(f"--smallest-{name}", type=float, default=default, help=text)

    def options(self, given: dict[str, Any], scale: tuple[int, int] | None = None) -> Options:
        names = ("criterion", "seed", "smallest_seconds", "smallest_kappa", "margin", "epsilon")
        return checked_options(Options(scale=scale, **{name: given[name] for name in names}))

    def deliver(self, report: Report, name: str | None, output: Path | None) -> None:
        kind = FORMATS[name or BY_SUFFIX.get(output.suffix.lower() if output else "", "html")]
        content = kind.write(report)
        if output:
            with output_file(output) as file:
                file.write(content)
            self.tell(f"Wrote {output}")
        elif kind.is_text:
            self.stdout.write(content.decode(), ending="")
        elif sys.stdout.isatty():
            raise UserError(f"This format cannot be shown in a terminal. Add --output report{kind.suffix}.")
        else:
            sys.stdout.buffer.write(content)
