"""Could a judge stand in for a person? Its agreement with one of them, beside two people's with each other.

Every question weighs the same: it gives the judge and a person drawn at random, or two different people drawn at
random. So both figures have the same questions and the same people behind them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # it imports scipy.stats, which is slow, on first use

from analysis.stats.alt_test import leads_on_choices, leads_on_ratings
from analysis.stats.estimates import CONFIDENCE, Estimate, chance_corrected, ratio
from analysis.stats.judgments import summing
from analysis.stats.resampling import Jackknife


@dataclass(frozen=True)
class Measure:
    names: tuple[str, ...]
    #: From two judges' values and their weights, a row for each name.
    compute: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    #: The name of the figure that is 0 for a judge who guesses.
    kappa: str
    #: For the alternative annotator test.
    leads: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def agreement(
    question: np.ndarray,
    value: np.ndarray,
    judged: np.ndarray,
    jackknife: Jackknife,
    measure: Measure,
    fewest: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the judge's figures and people's, by jackknife row, on questions that keep `fewest` answers.

    `question` (from 0) and `value` are by person's answer; `judged` is the judge's value by question.
    """
    points, point = np.unique(value, return_inverse=True)
    cells, cell = np.unique(question * len(points) + point, return_inverse=True)
    of, given = cells // len(points), points[cells % len(points)]
    by_cell, by_question = summing(cell), summing(of)
    table = pd.DataFrame({"of": of, "cell": np.arange(len(cells))})
    one, other = table.merge(table, on="of")[["cell_x", "cell_y"]].to_numpy().T

    def figures(keep: np.ndarray) -> np.ndarray:
        counts = by_cell @ keep
        sizes = (by_question @ counts)[of]
        shares = counts * (sizes >= fewest) / np.maximum(sizes, 1)
        couples = shares[one] * (counts[other] - (one == other)[:, None]) / np.maximum(sizes[one] - 1, 1)
        with_judge = measure.compute(judged[of], given, shares)
        return np.concatenate([with_judge, measure.compute(given[one], given[other], couples)])

    judge, people = np.split(jackknife.each_row(figures), 2, axis=1)
    return judge, people


def _on_comparisons(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = ratio(weights, weights.sum(0))
    observed, ties, other_ties = (first == second) @ weights, (first == 0) @ weights, (second == 0) @ weights
    # With every question counted both ways round, a and b are equally likely.
    chance = ties * other_ties + (1 - ties) * (1 - other_ties) / 2
    return np.array([observed, chance_corrected(observed, chance), (1 + first * second) / 2 @ weights])


def _on_ratings(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = ratio(weights, weights.sum(0))
    by_chance = (first**2 + second**2) @ weights - 2 * (first @ weights) * (second @ weights)
    kappa = 1 - ratio((first - second) ** 2 @ weights, by_chance)
    x, y = _centred_ranks(first, weights), _centred_ranks(second, weights)
    spread = np.sqrt((x**2 * weights).sum(0) * (y**2 * weights).sum(0))
    return np.array([(first == second) @ weights, kappa, ratio((x * y * weights).sum(0), spread).clip(-1, 1)])


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    point = np.unique(values, return_inverse=True)[1]
    shares = summing(point) @ weights
    return (shares.cumsum(0) - shares / 2 - 0.5)[point]


ON_COMPARISONS = Measure(
    ("observed_agreement", "order_free_kappa", "agreement_ties_as_coin_tosses"),
    _on_comparisons,
    "order_free_kappa",
    leads_on_choices,
)
ON_RATINGS = Measure(
    ("observed_agreement", "quadratic_kappa", "spearman"), _on_ratings, "quadratic_kappa", leads_on_ratings
)


def position_bias(chose_first: np.ndarray) -> tuple[Estimate, float | None]:
    """Estimate the share of preferences for the caption shown first, and test it exactly against a half."""
    if not len(chose_first):
        return Estimate.undefined("it gave only ties, or the order was not recorded"), None
    test = scipy.stats.binomtest(int(chose_first.sum()), len(chose_first))
    low, high = test.proportion_ci(CONFIDENCE)
    return Estimate(test.statistic, len(chose_first), "answers", (low, high)), float(test.pvalue)
