"""How far other annotators would move a leaderboard, from how far these annotators' answers pull it apart.

A fit absorbs part of each annotator's bias and tastes: a third with three annotators, and all of it where a
system has an annotator to itself. The part that stays visible is worked out from who answered what, supposing
that each annotator sees each system with an offset of their own, and the variance is scaled up by it.
"""

from dataclasses import dataclass
from math import comb

import numpy as np
from scipy import sparse

from analysis.stats.contrasts import Contrasts, Uncertainty, Variance
from analysis.stats.estimates import effective_number
from analysis.stats.judgments import linked

_TINY = 1e-18
#: Up to this many parameters, a full matrix for each annotator is quicker than a loop over sparse ones.
_MOST_DENSE = 30


@dataclass(frozen=True)
class Residuals:
    """A fit, made linear around its solution: the parameters move by `inverse() @ design.T @ values`."""

    #: By answer and parameter.
    design: sparse.csr_array
    #: By answer, already weighted.
    values: np.ndarray
    weights: np.ndarray
    penalty: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Residuals":
        return Residuals(self.design[chosen], self.values[chosen], self.weights[chosen], self.penalty)

    def information_by(self, groups: np.ndarray) -> sparse.csr_array:
        """Compute each group's information matrix, and stack them."""
        cells, size = self.design.tocoo(), self.design.shape[1]
        distinct, numbers = np.unique(groups, return_inverse=True)
        places = (numbers[cells.row] * size + cells.col, cells.row)
        shape = (len(distinct) * size, len(groups))
        return sparse.csr_array((cells.data * self.weights[cells.row], places), shape=shape) @ self.design

    def inverse(self) -> np.ndarray:
        information = self.information_by(np.zeros(len(self.values))).toarray()
        return np.linalg.inv(information + self.penalty)

    def summed(self, groups: np.ndarray, answers: np.ndarray | None = None) -> sparse.csr_array:
        """Add up the residuals by group and parameter. `groups` is of these `answers`, or else of each in turn."""
        ends = np.unique(groups, return_counts=True)[1].cumsum()
        members = np.argsort(groups, kind="stable")
        if answers is not None:
            members = answers[members]
        cells = (self.values[members], members, np.append(0, ends))
        return sparse.csr_array(cells, shape=(len(ends), len(self.values))) @ self.design


@dataclass(frozen=True)
class Loads:
    """What follows from who answered what, by contrast."""

    #: Its variance if each annotator's offset for each system had variance 1.
    exposure: np.ndarray
    #: The share of that which shows in the residuals.
    visible: np.ndarray
    #: The share of the answers' own noise that the fit absorbs.
    leverage: np.ndarray
    #: By annotator too. With them, the squares of annotators' summed residuals add up to what offsets bring.
    weights: np.ndarray
    #: How many times that sum holds the answers' noise. It is 1 where loads are equal.
    noise_gain: np.ndarray
    freedom: np.ndarray


@dataclass(frozen=True)
class AnnotatorEffects:
    loads: Loads
    #: By annotator and contrast. Their squares add up to the variance that annotators bring.
    shifts: np.ndarray
    #: By contrast: what those squares would add up to if all annotators were alike.
    noise: np.ndarray
    #: By contrast: the rest of the variance, chiefly what annotators share on an image. It may be negative.
    rest: np.ndarray

    @classmethod
    def of(
        cls, by_annotator: np.ndarray, shifts: np.ndarray, by_cell: np.ndarray, by_image: np.ndarray
    ) -> "AnnotatorEffects":
        """Combine the four variances of `_by_annotator` with the residuals.

        `shifts` is how far each annotator's residuals move each contrast. The last two are the contrasts'
        variances if residuals are summed by annotator and image, and by image.
        """
        loads = _loads(by_annotator.clip(min=0))
        shared = (by_image - by_cell) / (1 - loads.leverage).clip(min=1e-9)
        noise = by_cell * loads.noise_gain
        return cls(loads, shifts * np.sqrt(loads.weights), noise, shared - (noise - by_cell))

    def uncertainty(self, images: Variance, contrasts: Contrasts, pooled: np.ndarray) -> Uncertainty:
        """Combine with the variance over images. The `pooled` contrasts may borrow from each other."""
        annotators = self._pooled(contrasts, pooled & (self.noise > _TINY))
        # What is taken off must not count for more than it is, so it gets the smallest quantile.
        freedom = np.where(self.rest > 0, images.freedom, np.inf)
        return Uncertainty(images, annotators, Variance(self.rest, freedom))

    def _pooled(self, contrasts: Contrasts, pooled: np.ndarray) -> Variance:
        """Add degrees of freedom as far as the annotators differ on all the systems alike.

        A contrast's variance is then raised towards the common one, and never lowered.
        """
        variance, freedom = (self.shifts**2).sum(0), self.loads.freedom.copy()
        is_pair = np.arange(len(pooled)) >= contrasts.count
        group = np.zeros(contrasts.count, dtype=int)
        if (chosen := pooled[is_pair]).sum() < comb(contrasts.count, 2):
            group = linked(contrasts.first[chosen], contrasts.second[chosen], contrasts.count)
        group_of_contrast = np.concatenate([group, group[contrasts.first]])
        for number in np.flatnonzero(np.bincount(group) > 2):
            members = pooled & (group_of_contrast == number)
            pairs, most = members & is_pair, int((group == number).sum()) - 1
            standardised = self.shifts[:, pairs] / np.sqrt(self.noise[pairs])
            directions = min(_directions(standardised, freedom[pairs].mean()), most)
            common = self._common_variance(variance, pairs)
            shortfall = np.maximum(common - variance, 0)
            variance[members] += shortfall[members] * (directions - 1) / (most - 1)
            freedom[members] *= directions
        return Variance(variance, freedom)

    def _common_variance(self, variance: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Compute each contrast's variance if tastes were everywhere as strong as on these pairs."""
        exposure, noise = self.loads.exposure[pairs], self.noise[pairs]
        tastes = np.average((variance[pairs] - noise) / exposure, weights=(exposure / noise) ** 2)
        return self.noise + tastes * self.loads.exposure


def _directions(shifts: np.ndarray, freedom: float) -> float:
    """Estimate in how many independent ways annotators differ, as Huynh and Feldt's correction does.

    It is 1 if they differ over one system only, or along one line such as a liking for long captions.
    """
    products = shifts @ shifts.T
    seen = np.trace(products) ** 2 / max((products**2).sum(), _TINY)
    if seen < 1 + 1e-6:
        return 1.0
    # Few annotators cannot show more directions than they have degrees of freedom.
    return max(((freedom + 1) * seen - 2) / max(freedom - seen, 1e-9), 1.0)


def annotator_effects(
    fit: Residuals, annotator: np.ndarray, images: np.ndarray, contrasts: Contrasts
) -> AnnotatorEffects:
    """Measure what annotators add to each contrast's variance.

    `annotator` is -1 for an answer that nobody gave. `images` has a row for each side of the answers.
    """
    given = np.flatnonzero(annotator >= 0)
    inverse, who = fit.inverse(), annotator[given]
    people = fit if len(given) == len(annotator) else fit[given]
    own_inverse = inverse if people is fit else people.inverse()
    # Automatic ties hold the fit away from people's answers, which is no difference between those people.
    refitted = people.design @ (own_inverse @ (people.design.T @ people.values))
    people = Residuals(people.design, people.values - people.weights * refitted, people.weights, fit.penalty)

    def variance(residuals: Residuals, sides: np.ndarray) -> np.ndarray:
        second = np.flatnonzero(sides[0] != sides[-1])
        rows = np.concatenate([np.arange(sides.shape[1]), second])
        sums = residuals.summed(np.concatenate([sides[0], sides[-1, second]]), rows)
        return contrasts.products(inverse, (sums.T @ sums) @ inverse)

    by_cell = variance(people, who * (images.max() + 1) + images[:, given])
    shifts = contrasts.of(people.summed(who) @ inverse)
    by_annotator = _by_annotator(people, who, own_inverse, contrasts)
    return AnnotatorEffects.of(by_annotator, shifts, by_cell, variance(fit, images))


def _loads(by_annotator: np.ndarray) -> Loads:
    exposure, visible, noise, visible_noise = by_annotator
    leverage = 1 - visible_noise.sum(0) / noise.sum(0).clip(min=_TINY)
    # One who answered far more than the rest is still one draw of tastes, so their weight has a cap.
    cap = visible.sum(0) / effective_number(visible_noise)
    weights = np.minimum(cap / visible.clip(min=_TINY), 1)
    effective = effective_number(weights * visible)
    weights *= exposure.sum(0) / (weights * visible).sum(0).clip(min=_TINY)
    return Loads(
        exposure=exposure.sum(0),
        visible=visible.sum(0) / exposure.sum(0).clip(min=_TINY),
        leverage=leverage,
        weights=weights,
        noise_gain=(weights * visible_noise).sum(0) / noise.sum(0).clip(min=_TINY),
        freedom=np.minimum(effective * (1 - leverage), effective - 1).clip(min=1),
    )


def _by_annotator(
    people: Residuals, who: np.ndarray, inverse: np.ndarray, contrasts: Contrasts
) -> np.ndarray:
    """Compute four variances, each by annotator and contrast.

    They are what an annotator's offsets add to the contrast; what all the offsets add to that annotator's
    summed residuals; and the same two for the answers' noise. Offsets and noise have variance 1.
    """
    informations = people.information_by(who)
    if len(inverse) <= _MOST_DENSE:
        return dense_by_annotator(informations.toarray().reshape(-1, *inverse.shape), inverse, contrasts)
    covariance = inverse @ ((informations.T @ informations) @ inverse)
    found = []
    for start in range(0, informations.shape[0], len(inverse)):
        information = informations[start : start + len(inverse)]
        # The rows of systems that this annotator never judged are empty.
        judged = np.flatnonzero(np.diff(information.indptr))
        own, square = information[judged][:, judged], np.ix_(judged, judged)
        weights = own @ inverse[judged]
        fitted = inverse[square] @ weights
        absorbed = 2 * (own @ fitted) - covariance[square] @ weights
        exposure, noise = contrasts.products(weights, weights), contrasts.products(weights, inverse[judged])
        visible = exposure - contrasts.products(weights, absorbed)
        found.append([exposure, visible, noise, noise - contrasts.products(weights, fitted)])
    return np.array(found).swapaxes(0, 1)


def dense_by_annotator(information: np.ndarray, inverse: np.ndarray, contrasts: Contrasts) -> np.ndarray:
    """Compute the variances of `_by_annotator` all at once, from each annotator's information matrix."""
    weights = information @ inverse
    transposed, fitted = weights.swapaxes(1, 2), inverse @ weights
    exposures = transposed @ weights
    absorbed = 2 * information @ fitted - exposures.sum(0) @ weights
    exposure, noise = contrasts.quadratic(exposures), contrasts.quadratic(fitted)
    visible = exposure - contrasts.quadratic(transposed @ absorbed)
    return np.array([exposure, visible, noise, noise - contrasts.quadratic(transposed @ fitted)])
