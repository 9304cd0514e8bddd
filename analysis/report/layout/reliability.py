from analysis.report.assembly import Report
from analysis.report.document import Block, Paragraph, Row, Section, count, figure_table, number, p_value
from analysis.report.like_for_like import LikeForLike
from analysis.report.plain import NotGiven
from analysis.report.prose import sentence
from analysis.report.reliability import Gain, Gains, ReliabilityHypothesis
from annotation.task_types import TASK_NAMES

_HEADERS = ["Pairs of items", "Rating κ", "Comparison κ", "Gain", "p", "Annotators"]


def reliability_section(report: Report) -> Section:
    blocks: list[Block] = []
    for task, test in report.figures.reliability_hypothesis.items():
        blocks.append(Paragraph(f"{TASK_NAMES[task]}. {test.verdict}", style="verdict"))
        if isinstance(test, ReliabilityHypothesis):
            if isinstance(test.like_for_like, LikeForLike):
                blocks.append(_like_for_like_table(TASK_NAMES[task], test.like_for_like))
            blocks.append(_published_table(TASK_NAMES[task], test))
    return Section("Hypothesis 2: comparing is more reliable", blocks, "Hypothesis 2")


def _row(label: str, test: Gain | LikeForLike) -> Row:
    gain = test.kappa_gain
    return [label, test.rating_kappa, test.comparison_kappa, gain, p_value(test.p_two_sided), count(gain.n)]


def _rows(scope: str, gains: Gains) -> list[Row]:
    dropped = _row(f"{scope}, ties dropped", gains.ties_dropped)
    return [dropped, _row(f"{scope}, coin tosses", gains.ties_as_coin_tosses)]


def _like_for_like_table(task: str, test: LikeForLike) -> Block:
    low, high = (number(each, 2).text for each in test.allowance)
    note = (
        "The verdict rests on this table. It has the order-free κ that each task would give if nobody could tie. "
        f"As that is estimated, a verdict needs the gain's interval to lie above {high} or below {low}."
    )
    rows = [_row(sentence(test.basis), test)]
    return figure_table(f"{task} against rating, like for like", _HEADERS, rows, note, places=2)


def _published_table(task: str, test: ReliabilityHypothesis) -> Block:
    rows, matched = _rows("All", test.gains), test.matched_difficulty
    method = (
        f"Order-free κ, {test.method}. Dropping ties flatters ratings, and coin tosses penalise them, "
        "so these gains are not zero even where both tasks are equally noisy."
    )
    if isinstance(matched, NotGiven):
        matching = f"{sentence(matched.reason)}, so difficulty could not be matched."
    else:
        rows += _rows("Matched", matched.gains)
        gaps = matched.mean_truth_gap
        matching = (
            f"Matched rows are pooled, and weight the rated pairs so that their mean gap in truth goes from "
            f"{gaps.rated_pairs:.2f} to {gaps.rated_pairs_matched:.2f}, beside {gaps.comparisons:.2f} for "
            f"the {matched.share_of_comparisons_matched:.0%} of comparisons that could be matched."
        )
    return figure_table(f"{task} against rating, as published", _HEADERS, rows, method, matching, places=2)
