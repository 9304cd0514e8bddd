"""Intervals for a judge's agreement with people, which pools all answers however unevenly people gave them.

The plain two-way jackknife covers too rarely where one person gave much of the answers, or a few questions hold most of
the disagreement. `benchmarks/judges/coverage.py` measures these.
"""

from dataclasses import replace

import numpy as np

from analysis.stats.estimates import Estimate, effective_number
from analysis.stats.resampling import FOR_THESE_PEOPLE, Resampled, Scale
from analysis.stats.t_test import cautious_test, two_way_test

#: Without someone who gave this share of the answers, too few pairs of answers are left to show how they differ.
_IRREPLACEABLE = 0.4
#: Someone is heavy who gave this share of the answers, and twice an even share.
_HEAVY = 0.2
_RANGES = {"real": (-np.inf, np.inf), "coefficient": (-1, 1), "proportion": (0, 1)}
_NO_SPREAD = "the answers do not vary enough"
_FOR_THE_BUSIEST = (
    "the interval does not allow for replacing an annotator who gave 40% of the answers or more"
)


def agreement_estimate(figure: Resampled, answers: np.ndarray, questions: int, scale: Scale) -> Estimate:
    """Give the figure its interval. `answers` counts each annotator group's."""
    shares = answers / answers.sum()
    resampled = {who: shift for who, shift in figure.annotators.items() if shares[who] < _IRREPLACEABLE}
    note = ""
    if len(resampled) < len(figure.annotators):
        resampled, note = (resampled, _FOR_THE_BUSIEST) if len(resampled) > 1 else ({}, FOR_THESE_PEOPLE)
    figure, shares = replace(figure, annotators=resampled), shares[[*resampled]]
    test = two_way_test(figure)
    if resampled and shares.max() >= max(_HEAVY, 2 * shares.mean()):
        test = cautious_test(figure, float(effective_number(shares)))
    spread = (test.error, test.freedom) if test else None
    estimate = figure.estimate(questions, "questions", scale, undefined=_NO_SPREAD, spread=spread)
    if estimate.ci95 is None:
        return estimate
    if test and (freedom := _freedom_by_kurtosis(np.concatenate(figure.questions))) < test.freedom:
        # Not on the transformed scale, where one mistake in a hundred would let κ reach down to chance.
        low, high = np.clip(replace(test, freedom=freedom).ci95, *_RANGES[scale]).tolist()
        estimate = replace(estimate, ci95=(min(low, estimate.ci95[0]), max(high, estimate.ci95[1])))
    return estimate.noting(note)


def _freedom_by_kurtosis(shifts: np.ndarray) -> float:
    """Give the degrees of freedom of a χ² that is as uncertain as these shifts' variance."""
    shifts = shifts[np.isfinite(shifts)]
    squares = (shifts - shifts.sum() / max(len(shifts), 1)) ** 2
    if not squares.any() or not squares.var():
        return np.inf
    return float(2 * len(squares) * squares.mean() ** 2 / squares.var())
