"""The Bradley–Terry gap between every two systems, and its uncertainty over images and annotators.

This is the fit of `scaling` and the variances of `annotator_effects`, for comparisons with no covariate. There
everything is a small square matrix, so it takes a millisecond and can follow every round.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from analysis.stats.annotator_effects import AnnotatorEffects, dense_by_annotator
from analysis.stats.contrasts import Contrasts, Uncertainty, Variance
from analysis.stats.scaling import PRIOR_SD
from analysis.stats.support import (
    FEWEST_FOR_A_VERDICT,
    FEWEST_FROM_ONE,
    FEWEST_IMAGES,
    Cause,
    Support,
    withheld,
)
from annotation.leaderboard.captions import every_pair

#: Annotators are merged into groups beyond this many, or sooner if groups × systems² would pass `_MOST_CELLS`.
_MOST_GROUPS, _FEWEST_GROUPS, _MOST_CELLS = 256, 16, 160_000
_DENSE_CELLS = 200_000


@dataclass(frozen=True)
class Comparisons:
    """Answers that compare two different systems."""

    #: How many systems there are, answered or not.
    count: int
    #: By side and answer.
    systems: np.ndarray
    #: 1, 0 or -1 as the first side wins, ties or loses.
    outcome: np.ndarray
    #: Any number from 0 that stays a person's own, or -1 for an automatic tie.
    annotator: np.ndarray
    #: By side and answer, from 0. One side is enough if both are the same.
    images: np.ndarray
    #: False if the annotators' numbers stand for no known people.
    by_known_people: bool = True

    def __getitem__(self, chosen: np.ndarray) -> "Comparisons":
        if chosen.dtype == bool and chosen.all():
            return self
        by_answer = self.systems[:, chosen], self.outcome[chosen], self.annotator[chosen]
        return Comparisons(self.count, *by_answer, self.images[:, chosen], self.by_known_people)


@dataclass(frozen=True)
class Gaps:
    """By pair, in the order of `every_pair`."""

    #: By system. Those that were never compared are at 0.
    scores: np.ndarray
    #: The log odds that the first of the pair wins, a tie being half a win.
    gap: np.ndarray
    #: The gap's variance if answers were independent and never tied. It follows from the design alone.
    model_variance: np.ndarray
    #: The answers that compare the two directly.
    direct: np.ndarray
    uncertainty: Uncertainty
    #: A `Cause` that the pair can have no verdict, or None.
    causes: np.ndarray


def fit_gaps(comparisons: Comparisons) -> Gaps:
    count, contrasts = comparisons.count, Contrasts(comparisons.count, *every_pair(comparisons.count))
    by_people = _by_pair(comparisons[comparisons.annotator >= 0], 1)
    linked = _reachable(by_people + by_people.T)
    # Automatic ties alone are no evidence that two systems are alike.
    comparisons = comparisons[linked[tuple(comparisons.systems)]]
    won = (comparisons.outcome + 1) / 2
    wins = _by_pair(comparisons, won) + _by_pair(comparisons, 1 - won).T
    # The maximum is finite just when every system beats every other of its group through some chain.
    needs_prior = (_reachable(wins) != linked).any()
    penalty = linked + needs_prior * np.eye(count) / PRIOR_SD**2
    fit = _Fit(comparisons, _maximise(wins, penalty), penalty)

    causes = np.full(count + len(contrasts.first), None)
    causes[count:][~linked[contrasts.first, contrasts.second]] = Cause.NOT_COMPARABLE
    answers = contrasts.fewest(by_people.sum(0) + by_people.sum(1))
    causes = withheld(causes, answers < FEWEST_FOR_A_VERDICT, Cause.TOO_EARLY)
    uncertainty, causes, _ = _support(fit, contrasts, causes)
    return Gaps(
        scores=fit.scores,
        gap=contrasts.of(fit.scores)[count:],
        model_variance=contrasts.quadratic(fit.inverse)[count:],
        direct=(wins + wins.T)[contrasts.first, contrasts.second],
        uncertainty=uncertainty[count:],
        causes=causes[count:],
    )


def laplacian(weights: np.ndarray) -> np.ndarray:
    """Turn the last two axes from a symmetric matrix of weights by pair into an information matrix."""
    return weights.sum(-1)[..., None] * np.eye(weights.shape[-1]) - weights


def by_systems(by_pair: np.ndarray) -> np.ndarray:
    """Turn the last axis from pairs into a symmetric matrix over systems."""
    count = round((1 + (1 + 8 * by_pair.shape[-1]) ** 0.5) / 2)
    matrix = np.zeros((*by_pair.shape[:-1], count, count))
    first, second = every_pair(count)
    matrix[..., first, second] = matrix[..., second, first] = by_pair
    return matrix


def _by_pair(comparisons: Comparisons, values: np.ndarray | float) -> np.ndarray:
    """Add up the answers' values by first and second side."""
    (first, second), count = comparisons.systems, comparisons.count
    sums = np.bincount(first * count + second, np.broadcast_to(values, first.shape), count**2)
    return sums.reshape(count, count)


def _reachable(links: np.ndarray) -> np.ndarray:
    """Say, for every two systems, whether a chain of links leads from the one to the other."""
    reached = (links > 0) | np.eye(len(links), dtype=bool)
    while ((further := reached.astype(float) @ reached > 0) != reached).any():
        reached = further
    return reached


def _maximise(wins: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Climb by Newton's method, halving any step that overshoots."""

    def height(scores: np.ndarray) -> float:
        return (wins * log_expit(scores[:, None] - scores)).sum() - scores @ penalty @ scores / 2

    games, scores = wins + wins.T, np.zeros(len(wins))
    for _ in range(60):
        chance = expit(scores[:, None] - scores)
        slope = (wins - games * chance).sum(1) - penalty @ scores
        step = np.linalg.solve(laplacian(games * (chance * chance.T + 1e-12)) + penalty, slope)
        size = np.abs(step).max(initial=0)
        while size > 1 and height(scores + step) < height(scores) - 1e-7:
            step, size = step / 2, size / 2
        scores += step
        if size < 1e-6:
            break
    return scores


class _Fit:
    """The fit, made linear around its solution: the scores move by `inverse` times the summed residuals."""

    def __init__(self, comparisons: Comparisons, scores: np.ndarray, penalty: np.ndarray) -> None:
        self.comparisons, self.scores, self.penalty = comparisons, scores, penalty
        chance = expit(scores[:, None] - scores)
        self.pair_weights = chance * chance.T + 1e-12
        self.residuals = (comparisons.outcome + 1) / 2 - chance[tuple(comparisons.systems)]
        games = _by_pair(comparisons, 1)
        self.inverse = np.linalg.inv(laplacian((games + games.T) * self.pair_weights) + penalty)

    def covariance(self, systems: np.ndarray, residuals: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Compute the scores' covariance if clusters are independent. An answer may be in one on each side."""
        if len(clusters) > 1:
            second = np.flatnonzero(clusters[0] != clusters[1])
            rows = np.concatenate([np.arange(len(residuals)), second])
            systems, residuals = systems[:, rows], residuals[rows]
            clusters = np.concatenate([clusters[0], clusters[1, second]])
        return self.inverse @ self._summed_squares(systems, residuals, clusters.ravel()) @ self.inverse

    def _summed_squares(self, systems: np.ndarray, residuals: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        count, size = len(self.scores), clusters.max(initial=0) + 1
        if size * count <= _DENSE_CELLS:
            sums = _summed(systems, residuals, clusters, size, count)
            return sums.T @ sums
        places = (np.tile(clusters, 2), systems.ravel())
        cells = sparse.csr_array((np.concatenate([residuals, -residuals]), places), shape=(size, count))
        return (cells.T @ cells).toarray()


def _summed(
    systems: np.ndarray, residuals: np.ndarray, clusters: np.ndarray, size: int, count: int
) -> np.ndarray:
    """Add up the residuals by cluster and system."""
    first, second = (np.bincount(clusters * count + side, residuals, size * count) for side in systems)
    return (first - second).reshape(size, count)


def _support(fit: _Fit, contrasts: Contrasts, causes: np.ndarray) -> Support:
    comparisons = fit.comparisons
    given = comparisons.annotator >= 0
    people = comparisons[given]
    judged_on = contrasts.fewest(_images_judged(people))
    causes = withheld(causes, judged_on < FEWEST_IMAGES, Cause.FEW_IMAGES)
    by_image = contrasts.quadratic(fit.covariance(comparisons.systems, fit.residuals, comparisons.images))
    freedom = (judged_on - 1).clip(min=1)
    images = Variance(by_image * (1 + 1 / freedom), freedom)

    who = _groups(people.annotator, comparisons.count)
    if not comparisons.by_known_people:
        return Support.over_images(images, causes)
    if not who.any():
        is_first = np.full(len(causes), len(who) < FEWEST_FROM_ONE)
        return Support.over_images(images, withheld(causes, is_first, Cause.FIRST_ANNOTATOR))
    effects = _annotator_effects(fit, people, fit.residuals[given], who, by_image, contrasts)
    return Support.over_annotators(images, causes, effects, people.systems, who, contrasts)


def _images_judged(people: Comparisons) -> np.ndarray:
    judged = np.zeros((people.count, people.images.max(initial=0) + 1), dtype=bool)
    judged[people.systems, people.images] = True
    return judged.sum(1)


def _groups(annotator: np.ndarray, systems: int) -> np.ndarray:
    """Number the annotators from 0. If they are too many, merge them in a way that later answers do not change."""
    most = int(np.clip(_MOST_CELLS // max(systems, 1) ** 2, _FEWEST_GROUPS, _MOST_GROUPS))
    distinct, numbers = np.unique(annotator, return_inverse=True)
    if len(distinct) <= most:
        return numbers
    return np.unique(distinct % most, return_inverse=True)[1][numbers]


def _annotator_effects(
    fit: _Fit,
    people: Comparisons,
    residuals: np.ndarray,
    who: np.ndarray,
    by_image: np.ndarray,
    contrasts: Contrasts,
) -> AnnotatorEffects:
    (first, second), count, annotators = people.systems, people.count, who.max() + 1
    games = np.bincount((who * count + first) * count + second, minlength=annotators * count**2)
    games = games.reshape(annotators, count, count)
    information = laplacian((games + games.swapaxes(1, 2)) * fit.pair_weights)
    inverse = np.linalg.inv(information.sum(0) + fit.penalty)
    # Automatic ties hold the fit away from people's answers, which is no difference between those people.
    refit = inverse @ _summed(people.systems, residuals, np.zeros_like(who), 1, count)[0]
    residuals = residuals - fit.pair_weights[first, second] * (refit[first] - refit[second])

    cells = np.unique(people.images * annotators + who, return_inverse=True)[1].reshape(people.images.shape)
    by_cell = contrasts.quadratic(fit.covariance(people.systems, residuals, cells))
    shifts = contrasts.of(_summed(people.systems, residuals, who, annotators, count) @ fit.inverse)
    return AnnotatorEffects.of(dense_by_annotator(information, inverse, contrasts), shifts, by_cell, by_image)
