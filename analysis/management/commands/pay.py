import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.pay.files import PAY_FILES, PLATFORM_LISTS, wave_list
from analysis.pay.owed import KINDS, left_out
from analysis.pay.paid_lists import record_list
from analysis.pay.payments import record, settle_by_hand, waves
from analysis.pay.summary import pay_summary, sentences
from analysis.roster import times_by_person
from annotation.models import Study
from annotation.study.creating import find_study
from jobs import commands
from jobs.errors import UserError


class Command(commands.Command):
    help = "Sum up a study's pay, list what is owed, and record what was paid. It sends no money."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--format", choices=("text", "json"), default="text", help="of the summary")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--file", choices=[*PAY_FILES], help="print this file")
        action.add_argument(
            "--start", choices=KINDS, help="put what is owed in a pending wave, and print its list"
        )
        action.add_argument("--wave", type=int, metavar="WAVE", help="print a wave's list again")
        action.add_argument("--confirm", type=int, metavar="WAVE", help="mark a wave as paid")
        action.add_argument(
            "--cancel", type=int, metavar="WAVE", help="delete a wave, so that it is owed again"
        )
        action.add_argument(
            "--record", nargs=2, metavar=("KIND", "FILE"), help="record a list that is paid already"
        )

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        study = find_study(slug)
        if options["file"]:
            self.stdout.write(PAY_FILES[options["file"]](study), ending="")
        elif options["start"]:
            wave = record(study, options["start"], pending=True)
            self.stdout.write(wave_list(study, wave.number), ending="")
            self.tell(f"{wave} Once it is paid: captionjury pay {slug} --confirm {wave.number}")
        elif options["wave"] is not None:
            self.stdout.write(wave_list(study, options["wave"]), ending="")
        elif options["confirm"] is not None:
            self.stdout.write(str(settle_by_hand(study, options["confirm"], paid=True)))
        elif options["cancel"] is not None:
            wave = settle_by_hand(study, options["cancel"], paid=False)
            self.stdout.write(
                f"Cancelled wave {wave.number}. Its {wave.total:,} {wave.currency} is owed again."
            )
        elif options["record"]:
            self._record(study, *options["record"])
        else:
            self._sum_up(study, options["format"])
        if kind := options["start"] or PLATFORM_LISTS.get(options["file"]):
            for sentence in left_out(study, kind):
                self.tell(sentence)

    def _record(self, study: Study, kind: str, name: str) -> None:
        if kind not in KINDS:
            raise UserError(f"The kind is {' or '.join(KINDS)}, not {kind!r}.")
        try:
            text = Path(name).read_text("utf-8")
        except OSError as error:
            raise UserError(f"{name} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise UserError(f"{name} is not UTF-8 text. Save it again as UTF-8.") from None
        self.stdout.write(str(record_list(study, kind, text)))

    def _sum_up(self, study: Study, file_format: str) -> None:
        summary = pay_summary(study, times_by_person(study))
        if file_format == "json":
            self.stdout.write(json.dumps(asdict(summary), indent=1, default=float))
        else:
            self.stdout.write("\n".join([*sentences(summary), *map(str, waves(study))]))
