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
    number,
    p_value,
)
from analysis.stats.estimates import Estimate

_BOARDS = {
    "comparisons": ("Leaderboard from comparisons", "Bradley–Terry score"),
    "length_controlled": ("Leaderboard at equal caption length", "Bradley–Terry score"),
    "ratings": ("Leaderboard from ratings", "Mean rating"),
}
# Beyond this, a table of every pair is for looking things up in, not for reading.
_PAIRS_TO_READ = 21


def systems_section(report: Report) -> Section:
    blocks: list[Block] = []
    for key, board in report.figures["leaderboards"].items():
        caption, unit = _BOARDS[key]
        if "reason" in board:
            blocks.append(Paragraph(f"{caption}: not given, because {board['reason']}."))
            continue
        if key != "length_controlled":
            blocks.append(Chart(caption, partial(charts.leaderboard, board["systems"], unit)))
        blocks.append(_scores(f"{caption}: scores", unit, board))
        if board["pairs"]:
            blocks.append(_pairs(f"{caption}: differences", board["pairs"], key == "length_controlled"))
    if report.scores is not None and len(report.scores[0]):
        blocks.append(
            Chart(
                "The ranker's item scores against the truth",
                partial(charts.scores_against_truth, report.scores),
            )
        )
    return Section("Systems" if report.figures["leaderboards"] else "Item scores", blocks)


def _scores(caption: str, unit: str, board: dict[str, Any]) -> Table:
    footnotes, systems, pairs = Footnotes(), board["systems"], board["pairs"]
    grouped, tested = systems[-1]["group"] > 1, any(pair["p_holm"] is not None for pair in pairs)
    winners = [pair["first"] for pair in pairs if pair["significant"]]
    rows: list[list[Cell]] = [
        [
            each["name"],
            footnotes.cell(Estimate(each["score"], ci95=each["ci95"], reason=each.get("reason", "")), 2),
            count(each["n"]),
            *[count(winners.count(each["name"]))] * tested,
            *[count(each["group"])] * grouped,
        ]
        for each in systems
    ]
    for each in board["not_judged"]:
        score = footnotes.cell(Estimate.undefined(f"not judged: {each['reason']}"))
        rows.append([each["name"], score, count(0), *[count(None)] * (tested + grouped)])
    notes = [*board["notes"], *footnotes.notes]
    if board["method"] != "mean rating":
        notes.insert(0, "A gap of 1 between two scores is odds of 2.7 to 1. A tie is half a win each.")
    if tested:
        notes.append(
            f"{len(winners):,} of the {len(pairs):,} differences are significant after Holm's correction. "
            "Overlap of two intervals is no test."
        )
    if slope := board.get("log_odds_per_doubling"):
        shown = number(slope.value, 2, slope.ci95)
        notes.append(f"Doubling a caption's length adds {shown} to its score.")
    headers = ["System", unit, "Answers", *["Systems it significantly beats"] * tested, *["Group"] * grouped]
    return Table(caption, headers, rows, notes)


def _pairs(caption: str, pairs: list[dict[str, Any]], detail: bool) -> Table:
    footnotes, tallies = Footnotes(), [key for key in ("wins", "ties", "losses") if key in pairs[0]]
    rows: list[list[Cell]] = [
        [
            pair["first"],
            pair["second"],
            *(count(pair[key]) for key in tallies),
            footnotes.cell(Estimate(pair["difference"], ci95=pair["ci95"], reason=pair.get("reason", "")), 2),
            p_value(pair["p_holm"]),
            "" if pair["p_holm"] is None else "yes" if pair["significant"] else "no",
        ]
        for pair in pairs
    ]
    headers = ["System", "Against", *map(str.capitalize, tallies), "Difference", "p (Holm)", "Significant"]
    notes = ["The intervals are not corrected for there being many pairs.", *footnotes.notes]
    return Table(caption, headers, rows, notes, detail=detail or len(pairs) > _PAIRS_TO_READ)
