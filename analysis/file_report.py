"""The report on a file of answers, for the `analyze` command and `captionjury.analyze` alike."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from analysis.report.assembly import Options, Report, build_report
from annotation.files.notices import Notices
from annotation.files.tables import parse_roles
from annotation.files.texts import TextEncoding
from annotation.files.wide import ROLES, read_long_or_wide
from annotation.vocabulary import RATING


def report_on_file(
    path: Path, options: Options, roles: Iterable[str], people: Sequence[str], encoding: TextEncoding
) -> Report:
    """Read the file and build its report. `roles` are as `parse_roles` takes them."""
    answers, missing = read_long_or_wide(path, parse_roles(roles, ROLES), people, encoding)
    report = build_report(path.name, answers, options, empty_rows=missing)
    notices = Notices(path.name, encoding.tell)
    if options.scale and not any(answer.task == RATING for answer in answers):
        notices.no_effect("the scale", "--scale", "because the file has no ratings")
    if options.margin is not None and not any(answer.system_a or answer.system_b for answer in answers):
        notices.no_effect("the margin", "--margin", "because the file names no systems")
    if options.epsilon != Options.epsilon and not report.figures.judges:
        notices.no_effect("epsilon", "--epsilon", "because the report has no model's answers")
    return report
