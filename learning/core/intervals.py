"""Variance that the fit leaves out of a score, because it takes answers as independent and its unit as known.

An annotator's taste for an item is the same each time they meet it, so asking them again teaches less than asking
someone else. And a score's unit, the noise in one view, is itself estimated: an error in it stretches all scores
about their mean, which moves the top and the bottom items most.
"""

from dataclasses import dataclass

import numpy as np

#: The share of an annotator's noise that is taste, before any answer, and the sd of that belief.
TASTE, TASTE_SD = 0.2, 0.2
#: The unit's relative error, for each share of a score that still rests on the prior, and at its least.
#: Both were set by simulation; see `benchmarks.calibration`.
UNIT_ERROR, LEAST_UNIT_ERROR = 0.5, 0.03


@dataclass(frozen=True)
class Messages:
    """What each answer says about each of its items, as a Gaussian."""

    item: np.ndarray
    annotator: np.ndarray
    precision: np.ndarray
    #: Precision × mean.
    pull: np.ndarray


def added_variance(
    messages: Messages, mean: np.ndarray, variance: np.ndarray, leaning: np.ndarray
) -> np.ndarray:
    """Return what tastes and the unit add to each score's variance. The arrays are the posterior's, by item."""
    taste, repeats = _taste(messages, mean, variance)
    from_tastes = taste * repeats * variance**2

    # Only answers that meet on an item show how noisy an answer is.
    few_answers = UNIT_ERROR * leaning[messages.item].mean()
    # Taste that stays in the scores is missing from the noise.
    all_pairs = np.square(np.bincount(messages.item, messages.precision)).sum()
    few_annotators = taste * repeats.sum() / max(all_pairs, 1e-9)
    unit_variance = few_answers**2 + few_annotators**2 + LEAST_UNIT_ERROR**2
    return from_tastes + unit_variance * (mean - mean.mean()) ** 2


def _taste(messages: Messages, mean: np.ndarray, variance: np.ndarray) -> tuple[float, np.ndarray]:
    """Estimate the variance of tastes, from how alike one annotator's residuals on one item are.

    Also return, for each item, the product of precisions summed over pairs of answers by one annotator.
    """
    people = int(messages.annotator.max()) + 1
    cells, cell = np.unique(messages.item * people + messages.annotator, return_inverse=True)
    item = cells // people
    residual = messages.pull - messages.precision * mean[messages.item]

    # A cell is one annotator on one item. The last three are sums over its pairs of answers.
    precision, squares, cubes = (np.bincount(cell, messages.precision**power) for power in (1, 2, 3))
    products = np.bincount(cell, residual) ** 2 - np.bincount(cell, residual**2)
    weight = precision**2 - squares
    overlap = precision**3 - 2 * precision * squares + cubes
    repeats = np.bincount(item, weight, len(mean))

    # A residual is taken from a score that holds the same answers, which hides part of the likeness.
    observed = products + variance[item] * weight
    expected = weight * (1 + variance[item] ** 2 * repeats[item]) - 2 * variance[item] * overlap
    # Where one person gave all the answers, their taste cannot be told from the item's score.
    shared = np.bincount(item)[item] > 1
    prior_count = 2 / TASTE_SD**2
    taste = (observed[shared].sum() + prior_count * TASTE) / (expected[shared].sum() + prior_count)
    return float(np.clip(taste, 0, 1)), repeats
