from functools import partial

from analysis.report import charts, document
from analysis.report.assembly import Report
from analysis.report.document import Block, Chart, Paragraph, Row, Section, figure_table, number, p_value
from analysis.report.time import TimeHypothesis
from analysis.stats.estimates import Estimate
from annotation.task_types import TASK_NAMES

_VERDICT_NOTE = (
    "The verdict rests on the first row, which allows for the choice of questions and for long pauses."
)


def time_section(report: Report) -> Section:
    times = [(TASK_NAMES[task], each.mean_seconds) for task, each in report.figures.tasks.items()]
    tests = report.figures.time_hypothesis
    blocks: list[Block] = []
    if any(mean.value is not None for _, mean in times):
        blocks.append(
            document.estimate_table("Seconds a question: the mean of annotators' means", times, places=2)
        )
        blocks.append(Chart("Time a question, by task", partial(charts.times, report.evidence)))
    for task, test in tests.items():
        blocks.append(Paragraph(f"{TASK_NAMES[task]}. {test.verdict}", style="verdict"))
        if test.mean_saving.test.mean is not None:
            blocks.append(_time_table(task, test))
    if not tests:
        return Section("Time", blocks)
    return Section("Hypothesis 1: comparing is quicker", blocks, "Hypothesis 1")


def _time_table(task: str, figures: TimeHypothesis) -> Block:
    def row(label: str, figure: Estimate, p: float | None = None) -> Row:
        return [label, figure, "" if p is None else p_value(p), figure.sample_size]

    crossed, checks, test = figures.crossed_model, figures.checks, figures.mean_saving.test
    name, effect = ("paired t", "dz") if figures.mean_saving.paired else ("Welch's t", "d")
    rows = [
        row(
            "Seconds saved, long pauses aside (crossed model)",
            crossed.seconds_saved,
            crossed.saving_p_two_sided,
        ),
        row("Typical time as a share of rating's (crossed model)", crossed.time_ratio, crossed.p_two_sided),
        row("Mean seconds saved, on new questions too", figures.seconds_saved_on_new_questions),
        row(f"Mean seconds saved, on these questions ({name})", test.estimate, test.p_two_sided),
    ]
    if test.t is not None:
        if figures.mean_saving.paired:
            rows.append(["Wilcoxon's signed ranks", "", p_value(test.wilcoxon_p_two_sided), ""])
        rows.append([f"Effect size (Cohen's {effect})", number(test.effect_size, 2), "", ""])
    for label, check in (
        ("Seconds saved, in first blocks alone", checks.first_blocks),
        ("Extra seconds saved if rating came first", checks.order),
        ("Change in log time as practice doubles", checks.practice),
    ):
        rows.append(row(label, check.estimate, check.p_two_sided))
    notes = [] if crossed.p_two_sided is None else [_VERDICT_NOTE]
    caption = f"{TASK_NAMES[task]} against rating"
    return figure_table(caption, ["Figure", "Value", "p", "n"], rows, *notes, places=2)
