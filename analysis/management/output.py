"""What `report` and `analyze` share."""

from argparse import ArgumentParser
from pathlib import Path

from analysis.report.assembly import Report
from analysis.report.formats import FORMATS
from jobs import commands
from jobs.errors import UserError


class ReportCommand(commands.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=FORMATS, help="default: by the output's suffix, else html")
        parser.add_argument("--criterion", help="default: the first")
        parser.add_argument("--output", type=Path, help="default: standard output")

    def deliver(self, report: Report, name: str | None, output: Path | None) -> None:
        by_suffix = {each.suffix: key for key, each in FORMATS.items()}
        name = name or by_suffix.get(output.suffix.lower() if output else "", "html")
        content = FORMATS[name].write(report)
        if output is None:
            self.stdout.write(content.decode(), ending="")
            return
        try:
            output.write_bytes(content)
        except OSError as error:
            raise UserError(f"{output} cannot be written: {error.strerror}.") from None
        self.tell(f"Wrote {output}")
