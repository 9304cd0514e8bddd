from functools import partial
from typing import Any

from analysis.report import charts
from analysis.report.assembly import Report
from analysis.report.document import (
    Block,
    Cell,
    Chart,
    Footnotes,
    Paragraph,
    Section,
    Table,
    count,
    estimate_table,
    number,
    p_value,
    sample_size,
)
from analysis.report.like_for_like import LikeForLike
from analysis.report.prose import sentence
from analysis.stats.estimates import Estimate
from annotation.task_types import TASK_NAMES

_CHECKS = {
    "first_blocks": ("Seconds saved, in first blocks alone", "seconds_saved"),
    "order": ("Extra seconds saved if rating came first", "extra_seconds_saved_if_rating_came_first"),
    "practice": ("Change in log time as practice doubles", "log_time_per_doubling"),
}
_RULES = {"ties_dropped": "ties dropped", "ties_as_coin_tosses": "coin tosses"}
_KAPPA_HEADERS = ["Pairs of items", "Rating κ", "Comparison κ", "Gain", "p", "Annotators"]


def time_section(report: Report) -> Section:
    times = [(TASK_NAMES[task], each["mean_seconds"]) for task, each in report.figures["tasks"].items()]
    tests = report.figures["time_hypothesis"]
    blocks: list[Block] = []
    if any(mean.value is not None for _, mean in times):
        blocks.append(estimate_table("Seconds a question: the mean of annotators' means", times, places=2))
        blocks.append(Chart("Time a question, by task", partial(charts.times, report.evidence)))
    for task, test in tests.items():
        blocks.append(Paragraph(f"{TASK_NAMES[task]}. {test['verdict']}", style="verdict"))
        if test["seconds_saved"] is not None:
            blocks.append(_time_table(task, test))
    return Section("Hypothesis 1: comparing is quicker" if tests else "Time", blocks)


def _estimate(test: dict[str, Any], key: str) -> Estimate:
    return Estimate(test[key], test["annotators"], "annotators", test["ci95"], test.get("reason", ""))


def _time_table(task: str, test: dict[str, Any]) -> Table:
    footnotes, crossed, paired = Footnotes(), test["crossed_model"], test["design"] == "paired"

    def row(label: str, figure: Estimate, p: float | None) -> list[Cell]:
        return [label, footnotes.cell(figure, 2), "" if p is None else p_value(p), sample_size(figure)]

    main = "paired t" if paired else "Welch's t"
    rows = [
        row(
            "Seconds saved, long pauses aside (crossed model)",
            crossed["seconds_saved"],
            crossed["saving_p_two_sided"],
        ),
        row(
            "Typical time as a share of rating's (crossed model)",
            crossed["time_ratio"],
            crossed["p_two_sided"],
        ),
        row("Mean seconds saved, on new questions too", test["seconds_saved_on_new_questions"], None),
        row(
            f"Mean seconds saved, on these questions ({main})",
            _estimate(test, "seconds_saved"),
            test["p_two_sided"],
        ),
    ]
    if test["t"] is not None:
        if paired:
            rows.append(["Wilcoxon's signed ranks", "", p_value(test["wilcoxon_p_two_sided"]), ""])
        rows.append(
            [
                f"Effect size (Cohen's d{'z' * paired})",
                number(test["cohen_dz" if paired else "cohen_d"], 2),
                "",
                "",
            ]
        )
    rows += [
        row(label, _estimate(test[key], name), test[key]["p_two_sided"])
        for key, (label, name) in _CHECKS.items()
    ]
    notes = footnotes.notes
    if crossed["p_two_sided"] is not None:
        notes.insert(
            0,
            "The verdict rests on the first row, which allows for the choice of questions and for long pauses.",
        )
    return Table(f"{TASK_NAMES[task]} against rating", ["Figure", "Value", "p", "n"], rows, notes)


def reliability_section(report: Report) -> Section:
    blocks: list[Block] = []
    for task, test in report.figures["reliability_hypothesis"].items():
        blocks.append(Paragraph(f"{TASK_NAMES[task]}. {test['verdict']}", style="verdict"))
        if isinstance(test.get("like_for_like"), LikeForLike):
            blocks.append(_like_for_like_table(task, test["like_for_like"]))
        if "reason" not in test:
            blocks.append(_reliability_table(task, test))
    return Section("Hypothesis 2: comparing is more reliable", blocks)


def _like_for_like_table(task: str, test: LikeForLike) -> Table:
    footnotes = Footnotes()
    kappas = [footnotes.cell(each, 2) for each in (test.rating_kappa, test.comparison_kappa, test.kappa_gain)]
    row: list[Cell] = [sentence(test.basis), *kappas, p_value(test.p_two_sided), count(test.kappa_gain.n)]
    low, high = (number(each, 2).text for each in test.allowance)
    note = (
        "The verdict rests on this table. It has the order-free κ that each task would give if nobody could tie. "
        f"As that is estimated, a verdict needs the gain's interval to lie above {high} or below {low}."
    )
    return Table(
        f"{TASK_NAMES[task]} against rating, like for like", _KAPPA_HEADERS, [row], [note, *footnotes.notes]
    )


def _reliability_table(task: str, test: dict[str, Any]) -> Table:
    footnotes, matched = Footnotes(), test["matched_difficulty"]
    rows: list[list[Cell]] = [
        [
            f"{scope}, {label}",
            *(
                footnotes.cell(tests[rule][key], 2)
                for key in ("rating_kappa", "comparison_kappa", "kappa_gain")
            ),
            p_value(tests[rule]["p_two_sided"]),
            count(tests[rule]["kappa_gain"].n),
        ]
        for scope, tests in (("All", test), ("Matched", matched))
        for rule, label in _RULES.items()
        if rule in tests
    ]
    notes = [
        f"Order-free κ, {test['method']}. Dropping ties flatters ratings, and coin tosses penalise them, "
        "so these gains are not zero even where both tasks are equally noisy."
    ]
    if "reason" in matched:
        notes.append(f"{sentence(matched['reason'])}, so difficulty could not be matched.")
    else:
        gaps = matched["mean_truth_gap"]
        notes.append(
            f"Matched rows are pooled, and weight the rated pairs so that their mean gap in truth goes from "
            f"{gaps['rated_pairs']:.2f} to {gaps['rated_pairs_matched']:.2f}, beside {gaps['comparisons']:.2f} for "
            f"the {matched['share_of_comparisons_matched']:.0%} of comparisons that could be matched."
        )
    return Table(
        f"{TASK_NAMES[task]} against rating, as published", _KAPPA_HEADERS, rows, notes + footnotes.notes
    )
