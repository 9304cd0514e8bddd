"""Two people's outcomes on given pairs of items, from their comparisons or from their ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.crossed import fit_crossed
from analysis.stats.estimates import ratio
from analysis.stats.judgments import Judgments
from analysis.stats.pairing import every_two
from analysis.stats.resampling import Jackknife
from analysis.stats.tie_free import Outcomes

# Where two items have different raters, every rater of one is set against every rater of the other.
_MOST_RATERS, _MOST_ROWS = 12, 1_000_000
# A value given less often than this share of the commonest says nothing of the scale's steps.
_RARE = 0.05


@dataclass(frozen=True)
class Terms:
    """Each term has two people's outcomes, 1, 0 or -1, on one pair of items."""

    first: np.ndarray
    second: np.ndarray
    #: The answers that each term rests on.
    answers: tuple[np.ndarray, ...]
    #: The gap in truth between the two items.
    truth: np.ndarray
    weight: np.ndarray
    #: The squared difference in raters' generosity that is left in the outcomes.
    squared_bias: np.ndarray | float = 0.0

    def outcomes(self, jackknife: Jackknife) -> Outcomes:
        cell = (3 * (self.first + 1) + self.second + 1).astype(int)
        return Outcomes.of(jackknife.sums(cell, 9, self.weight, self.answers).reshape(-1, 3, 3))

    def bias_variance(self, jackknife: Jackknife) -> np.ndarray:
        if not np.any(self.squared_bias):
            return np.zeros(jackknife.rows)
        add = jackknife.adder(np.zeros(len(self.weight), dtype=int), 1, self.answers)
        return ratio(add(self.weight * self.squared_bias), add(self.weight))[:, 0]


def compared_terms(comparisons: Judgments, questions: np.ndarray, seed: int) -> Terms:
    """Pair up the answers to each of these questions. Every question weighs the same."""
    rows = np.flatnonzero(np.isin(comparisons.question, questions))
    rows = rows[np.argsort(comparisons.question[rows], kind="stable")]
    one, other, _ = every_two(np.unique(comparisons.question[rows], return_inverse=True)[1], seed)
    first, second = rows[one], rows[other]
    question = comparisons.question[first]
    return Terms(
        first=comparisons.value[first],
        second=comparisons.value[second],
        answers=(first, second),
        truth=comparisons.truth[question],
        weight=1 / np.bincount(question)[question],
    )


def rated_terms(ratings: Judgments, item_a: np.ndarray, item_b: np.ndarray, seed: int) -> Terms:
    """Turn the ratings of each pair of items into comparisons, and pair those up. Every pair weighs the same.

    Items are given as questions of the rating task. The two outcomes of a term have no rater in common.
    """
    pair, rating_a, rating_b = _ratings_side_by_side(ratings, item_a, item_b, seed)
    rater_a, rater_b = ratings.annotator[rating_a], ratings.annotator[rating_b]
    bias = np.zeros(len(pair))
    if (rater_a != rater_b).any():
        generosity = _generosity(ratings)
        bias = generosity[rating_a] - generosity[rating_b]
    # Only whole steps are taken off, so that a tie still means one step of the scale.
    step = _step(ratings.value)
    bias_in_steps = bias / step
    difference = (ratings.value[rating_a] - ratings.value[rating_b]) / step
    outcome = np.sign((difference - bias_in_steps.round()).round(6))
    squared_bias = (bias_in_steps - bias_in_steps.round()) ** 2

    one, other, _ = every_two(pair, seed)
    raters = np.stack([rater_a, rater_b])
    separate = (raters[:, None, one] != raters[None, :, other]).all((0, 1))
    one, other = one[separate], other[separate]
    return Terms(
        first=outcome[one],
        second=outcome[other],
        answers=(rating_a[one], rating_b[one], rating_a[other], rating_b[other]),
        truth=(ratings.truth[item_a] - ratings.truth[item_b])[pair[one]],
        weight=1 / np.bincount(pair[one])[pair[one]],
        squared_bias=(squared_bias[one] + squared_bias[other]) / 2,
    )


def _ratings_side_by_side(
    ratings: Judgments, item_a: np.ndarray, item_b: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the pair, a rating of its first item and a rating of its second, sorted by pair.

    Both ratings are one person's where two people or more rated both items.
    """
    given = pd.DataFrame({"item": ratings.question, "rater": ratings.annotator}).reset_index(names="rating")
    pairs = pd.DataFrame({"item_a": item_a, "item_b": item_b}).reset_index(names="pair")
    of_a, of_b = given.add_suffix("_a"), given.add_suffix("_b")
    by_one_rater = pairs.merge(of_a).merge(
        of_b, left_on=["item_b", "rater_a"], right_on=["item_b", "rater_b"]
    )
    by_one_rater = by_one_rater[by_one_rater.duplicated("pair", keep=False)]
    rest = pairs[~pairs["pair"].isin(by_one_rater["pair"])]
    raters = int(np.clip(np.sqrt(_MOST_ROWS / max(len(rest), 1)), 2, _MOST_RATERS))
    some = given.sample(frac=1, random_state=seed).groupby("item").head(raters)
    by_two_raters = rest.merge(some.add_suffix("_a")).merge(some.add_suffix("_b"))
    found = pd.concat([by_one_rater, by_two_raters]).sort_values("pair", kind="stable")
    return found["pair"].to_numpy(), found["rating_a"].to_numpy(), found["rating_b"].to_numpy()


def _step(ratings: np.ndarray) -> float:
    """Find the usual distance between two points of the scale, which a stray value does not change."""
    points, counts = np.unique(ratings, return_counts=True)
    common = points[counts >= _RARE * counts.max()]
    distances = np.diff(common if len(common) > 1 else points)
    return float(np.median(distances)) if len(distances) else 1.0


def _generosity(ratings: Judgments) -> np.ndarray:
    """Estimate, for each rating, how much higher than others its rater rates."""
    one_task = np.zeros(len(ratings.value), dtype=int)
    fit = fit_crossed(ratings.value, one_task, ratings.annotator, ratings.question)
    return ratings.value - fit.adjusted
