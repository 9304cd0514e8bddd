from typing import Any

from analysis.report.assembly import Report
from analysis.report.document import Block, Cell, Paragraph, Section, Table, count, estimate_table, number
from analysis.report.prose import plural
from analysis.stats import screening
from annotation.task_types import TASK_NAMES

_CHECKS = {
    "left_share": "preferences for the left side (0.5 if unbiased)",
    "tie_rate": "ties",
    "intransitive_triples": "circular triples (0.25 at random)",
}
_FAST = (
    f"a median under {screening.FAST_SECONDS:g} s, or under a third of everyone's, over "
    f"{screening.FEWEST_ANSWERS} timed answers or more"
)
_FAR = (
    f"a distance from others' answers over {screening.FAR_Z:g} robust standard deviations above the median, among "
    f"{screening.FEWEST_ANNOTATORS} or more annotators with {screening.FEWEST_ANSWERS} shared answers"
)


def quality_section(report: Report) -> Section:
    quality, rows = report.figures["quality"], []
    for task, figures in report.figures["tasks"].items():
        rows.append((f"{TASK_NAMES[task]}: split-half reliability", figures["split_half"]))
        rows += [
            (f"{TASK_NAMES[task]}: {_CHECKS[key]}", each)
            for key, each in quality["tasks"].get(task, {}).items()
        ]
    blocks: list[Block] = [
        estimate_table("Checks on the answers", rows),
        *_flags("Too fast", _FAST, quality["too_fast"], "median_seconds", "Median seconds"),
        *_flags(
            "Far from the rest", _FAR, quality["far_from_the_rest"], "distance", "Times the usual distance"
        ),
    ]
    excluded: list[list[Cell]] = [
        [each["annotator"], count(each["answers"]), each["reason"]] for each in quality["excluded_annotators"]
    ]
    headers = ["Annotator", "Answers", "Reason"]
    blocks.append(
        Table("Excluded annotators", headers, excluded) if excluded else Paragraph("Nobody was excluded.")
    )
    return Section("Quality", blocks)


def _flags(title: str, rule: str, found: dict[str, Any], key: str, header: str) -> list[Block]:
    if not found["checked"]:
        return [Paragraph(f"{title}: nobody could be checked. The rule is {rule}.")]
    flagged = found["annotators"]
    blocks: list[Block] = [
        Paragraph(
            f"{title}: {len(flagged) or 'none'} of {plural(found['checked'], 'annotator')} checked. The rule is {rule}."
        )
    ]
    if flagged:
        rows: list[list[Cell]] = [
            [each["annotator"], count(each["n"]), number(each[key], 2)] for each in flagged
        ]
        blocks.append(Table(title, ["Annotator", "Answers", header], rows, ["Their answers still count."]))
    return blocks
