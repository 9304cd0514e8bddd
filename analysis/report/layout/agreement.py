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
)
from analysis.report.evidence import NOT_PEOPLE
from analysis.report.prose import plural
from analysis.stats.estimates import Estimate
from annotation.task_types import TASK_NAMES
from annotation.vocabulary import RATING

_POOLED_RATINGS = {
    "krippendorff_alpha": "Krippendorff's α, ordinal",
    "krippendorff_alpha_interval": "Krippendorff's α, interval",
    "observed_agreement": "Observed agreement",
    "fleiss_kappa": "Fleiss' κ",
    "gwet_ac1": "Gwet's AC1",
    "icc_2_1": "ICC(2,1): one annotator",
    "icc_2_k": "ICC(2,k): the mean rating",
    "icc_1_1": "ICC(1,1): one rating, by anyone",
    "icc_1_k": "ICC(1,k): the mean of such ratings",
}
_POOLED_COMPARISONS = {
    "order_free_alpha": "Krippendorff's α, order-free",
    "observed_agreement": "Observed agreement",
    "krippendorff_alpha": "Krippendorff's α, in file order",
    "fleiss_kappa": "Fleiss' κ, in file order",
    "gwet_ac1": "Gwet's AC1, in file order",
}
_LABELS = {
    "order_free_kappa": "Cohen's κ, order-free",
    "quadratic_kappa": "Cohen's κ, quadratic weights",
    "linear_kappa": "Cohen's κ, linear weights",
    "cohen_kappa": "Cohen's κ, in file order",
    "observed_agreement": "Observed agreement",
    "same_order": "Same order as the truth, ties dropped",
    "pearson": "Pearson's r",
    "spearman": "Spearman's ρ",
    "mae": "Mean absolute error",
}
Rows = list[tuple[str, Estimate]]


def _rows(figures: dict[str, Estimate], prefix: str = "", labels: dict[str, str] = _LABELS) -> Rows:
    return [(prefix + label, figures[key]) for key, label in labels.items() if key in figures]


def _table(caption: str, rows: Rows) -> Block:
    """A table with nothing in it but one reason is said in a sentence."""
    reasons = {figure.reason for _, figure in rows}
    if len(reasons) == 1 and all(figure.value is None for _, figure in rows):
        return Paragraph(f"{caption}: not given, because {reasons.pop()}.")
    return estimate_table(caption, rows)


def task_section(report: Report, task: str) -> Section:
    figures = report.figures["tasks"][task]
    people = figures["annotators"]
    source = f"from {plural(people, 'annotator')}" if isinstance(people, int) else f"in which {NOT_PEOPLE}"
    blocks: list[Block] = [
        Paragraph(
            f"{plural(figures['answers'], 'answer')} to {plural(figures['questions'], 'question')}, {source}."
        ),
        *(_ratings(figures) if task == RATING else _comparisons(figures)),
    ]
    if couples := figures["annotator_pairs"]:
        key = "quadratic_kappa" if task == RATING else "order_free_kappa"
        blocks.append(
            Chart(f"Annotator by annotator: {_LABELS[key]}", partial(charts.heat_map, couples, key))
        )
        blocks.append(_people_table("Annotator by annotator", couples))
    if figures["each_against_truth"]:
        blocks.append(_people_table("Each annotator against the truth", figures["each_against_truth"]))
    lead = figures["mean_against_truth"]["mae"] if task == RATING else figures["mean_truth_gap"]
    if lead.value is not None:
        blocks.append(
            Chart("Answers against the truth", partial(charts.answers_against_truth, report.evidence, task))
        )
    return Section(f"Agreement: {TASK_NAMES[task].lower()}", blocks)


def _ratings(figures: dict[str, Any]) -> list[Block]:
    def both_rules(key: str) -> Rows:
        return _rows(figures[key], "Ties dropped: ") + _rows(
            figures[f"{key}_ties_as_coin_tosses"], "Coin tosses: "
        )

    return [
        _table("Among all annotators", _rows(figures, labels=_POOLED_RATINGS)),
        _table(
            "Between two annotators",
            _rows(figures["inter_rater"], labels=_LABELS | {"cohen_kappa": "Cohen's κ"}),
        ),
        _table("Between two annotators, as comparisons of every two items", both_rules("between_annotators")),
        _table("The mean rating against the truth", _rows(figures["mean_against_truth"])),
        _table("One annotator against the truth, as comparisons", both_rules("against_truth")),
    ]


def _comparisons(figures: dict[str, Any]) -> list[Block]:
    truth = _rows(figures["against_truth"], "One annotator, ties dropped: ")
    if figures["against_truth"] != (tossed := figures["against_truth_ties_as_coin_tosses"]):
        truth += _rows(tossed, "One annotator, ties as coin tosses: ")
    truth += [
        *_rows(figures["majority_against_truth"], "Majority: "),
        ("Mean gap in truth", figures["mean_truth_gap"]),
    ]
    return [
        Paragraph("A figure in file order changes with which item is called a. Quote the order-free one."),
        _table("Among all annotators", _rows(figures, labels=_POOLED_COMPARISONS)),
        _table("Between two annotators", _rows(figures["between_annotators"])),
        _table("Against the truth", truth),
    ]


def _people_table(caption: str, entries: list[dict[str, Any]]) -> Table:
    keys, footnotes = [key for key in _LABELS if key in entries[0]], Footnotes()
    rows: list[list[Cell]] = [
        [*entry["annotators"], count(entry[keys[0]].n), *(footnotes.cell(entry[key]) for key in keys)]
        for entry in entries
    ]
    who = ["Annotator", "With"][: len(entries[0]["annotators"])]
    return Table(
        caption, [*who, "Questions", *(_LABELS[key] for key in keys)], rows, footnotes.notes, detail=True
    )
