"""Intraclass correlations and split-half reliability. Results are by jackknife row."""

import numpy as np

from analysis.stats.estimates import ratio
from analysis.stats.judgments import Judgments, summing

NAMES = ("icc_1_1", "icc_1_k", "icc_2_1", "icc_2_k", "split_half")


def reliabilities(judgments: Judgments) -> dict[str, np.ndarray]:
    """Compute Shrout and Fleiss's (1979) ICCs for absolute agreement, on questions with two answers or more.

    Variance components come from Henderson's (1953) first method, which is the usual analysis of variance
    when everyone rates everything, and needs no complete table. k is the harmonic mean of answers a question.
    """
    by_question, by_annotator = summing(judgments.question), summing(judgments.annotator)
    # A comparison counted both ways round has a mean of zero.
    values = (judgments.value - (0 if judgments.compared else judgments.value.mean()))[:, None]

    def figures(keep: np.ndarray) -> np.ndarray:
        keep = keep * (by_question @ keep >= 2)[judgments.question]
        kept = keep * values
        sizes, sums, squares = by_question @ keep, by_question @ kept, by_question @ (kept * values)
        loads = by_annotator @ keep
        n, items, raters = sizes.sum(0), (sizes > 0).sum(0), (loads > 0).sum(0)
        share = (sizes > 0) / np.maximum(sizes, 1)
        overall = ratio(sums.sum(0) ** 2, n)
        total = squares.sum(0) - overall
        of_items = (sums**2 * share).sum(0) - overall
        of_raters = ((by_annotator @ kept) ** 2 / np.maximum(loads, 1)).sum(0) - overall
        item_weight, rater_weight = n - ratio((sizes**2).sum(0), n), n - ratio((loads**2).sum(0), n)
        k = ratio(items, share.sum(0))

        # Within an item, raters and error vary; within a rater, items and error do.
        within_item, within_rater = ratio(total - of_items, n - items), ratio(total - of_raters, n - raters)
        one_way = ratio(of_items - (items - 1) * within_item, item_weight)
        weighted = item_weight * within_rater + rater_weight * within_item
        error = ratio(weighted - total, item_weight + rater_weight - n + 1)
        two_way = within_rater - error

        # Over all ways of halving each question's answers, the halves' expected covariance over their expected
        # variance, stepped up by Spearman and Brown's formula, comes to this. So no split need be drawn.
        means = sums * share
        noise = ((squares - sums * means) * share / np.maximum(sizes - 1, 1)).sum(0)
        spread = (means**2).sum(0)
        if not judgments.compared:
            spread = (spread - ratio(means.sum(0) ** 2, items)) * ratio(items, items - 1)
        iccs = [_icc(variance, within_item / count) for variance in (one_way, two_way) for count in (1, k)]
        return np.stack([*iccs, 1 - ratio(noise, spread)])

    return dict(zip(NAMES, judgments.jackknife.each_row(figures).T, strict=True))


def _icc(between: np.ndarray, within: np.ndarray) -> np.ndarray:
    return np.where(between + within > 0, ratio(between, between + within), np.nan)
