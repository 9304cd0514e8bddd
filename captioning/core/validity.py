"""How well a metric follows raw answers. Intervals are from a jackknife over images and annotators.

`values` has a metric's value for every item, NaN where it has none; answers on such items are left out.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from analysis.stats.estimates import Estimate, defined_mean, effective_number, ratio
from analysis.stats.resampling import Jackknife, Resampled, group

NOBODY = -1
FEWEST_SYSTEMS = 3
#: A sum of squares below this is only rounding.
_FLAT = 1e-24


@dataclass(frozen=True)
class Judged:
    """Answers of one kind."""

    #: One row for ratings; two, a and b, for comparisons.
    items: np.ndarray
    #: A rating; or 1 if a won, -1 if b won, 0 for a tie.
    values: np.ndarray
    #: NOBODY for an earlier rating, whose column is not one person.
    annotators: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def where(self, keep: np.ndarray) -> "Judged":
        return Judged(self.items[:, keep], self.values[keep], self.annotators[keep])

    def among(self, items: np.ndarray) -> "Judged":
        return self.where(items[self.items].all(0))

    @property
    def people(self) -> np.ndarray:
        """The annotators, with each earlier rating as a person by itself."""
        return np.where(self.annotators == NOBODY, -1 - np.arange(len(self)), self.annotators)

    def jackknife(self, images: np.ndarray) -> Jackknife:
        unknown = self.annotators == NOBODY
        return Jackknife(None if unknown.all() else group(self.people, 0), images[self.items])


@dataclass(frozen=True)
class Agreement(Estimate):
    """A figure that keeps its jackknife, so that another on the same answers can be tested against it."""

    resampled: Resampled = field(kw_only=True, compare=False, repr=False)
    #: Their effective numbers, which are lower where a few have most of the answers.
    annotators: float = field(kw_only=True)
    images: float = field(kw_only=True)

    @classmethod
    def keeping(
        cls, estimate: Estimate, resampled: Resampled, answers: Judged, images: np.ndarray
    ) -> "Agreement":
        people, pictured = _effective_units(answers.people), _effective_units(images[answers.items])
        return cls(**vars(estimate), resampled=resampled, annotators=people, images=pictured)


def _effective_units(units: np.ndarray) -> float:
    return float(effective_number(np.unique(units, return_counts=True)[1]))


def flat_tau_c(values: np.ndarray, ratings: Judged, images: np.ndarray) -> Estimate:
    """Compute Kendall's τc (Stuart, 1953) with every single rating as a case."""
    ratings = ratings.among(np.isfinite(values))
    if not len(ratings):
        return Estimate.undefined("nobody has rated an item that has this metric")
    ranks = [np.unique(each, return_inverse=True)[1] for each in (values[ratings.items[0]], ratings.values)]
    metric_levels, rating_levels = (int(each.max()) + 1 for each in ranks)
    if (levels := min(metric_levels, rating_levels)) == 1:
        constant = "the ratings are all the same"
        why = constant if rating_levels == 1 else "the metric is the same for every item"
        return Estimate.undefined(why, len(ratings), "ratings")

    def tau(keep: np.ndarray) -> np.ndarray:
        cases = keep.sum(0)
        # τc is scaled by the number of levels, which must not jump when a rare one is left out.
        return ratio(2 * _concordance(ranks[0], ranks[1], keep), (cases > 1) * cases**2 * (1 - 1 / levels))

    jackknife = ratings.jackknife(images)
    rows = jackknife.each_row(tau)
    estimate = jackknife.resampled(rows).estimate(len(ratings), "ratings", "coefficient")
    # Tests are on the ratings' scale, or a metric would win one just by having few values.
    rescaled = rows * ((1 - 1 / levels) / (1 - 1 / rating_levels))
    result = Agreement.keeping(estimate, jackknife.resampled(rescaled), ratings, images)
    if metric_levels < rating_levels:
        return result.noting("it has fewer distinct values than the ratings, so its τc is scaled differently")
    return result


def _concordance(x: np.ndarray, y: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Count concordant minus discordant pairs of ranks, among the cases that each column of `keep` has.

    scipy would take a call for each column. Here a pair is counted at the highest bit in which its two y differ.
    """
    total, width = np.zeros(keep.shape[1]), int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        is_higher, block = (y >> bit) % 2 == 1, (y >> (bit + 1)) * width
        lower = np.flatnonzero(~is_higher)
        lower = lower[np.argsort((block + x)[lower])]
        running = np.vstack([np.zeros_like(total), keep[lower].cumsum(0)])
        # For each higher case, the lower ones before its block, before its x, up to its x, and up to its block's end.
        bounds = np.array([block, block + x, block + x + 1, block + width])[:, is_higher]
        start, before, after, end = running[np.searchsorted((block + x)[lower], bounds)]
        total += (keep[is_higher] * ((before - start) - (end - after))).sum(0)
    return total


def pair_accuracy(values: np.ndarray, pairs: Judged, images: np.ndarray) -> Estimate:
    """Estimate the share of preferences that the metric has too. People's ties are left out; its own count half."""
    pairs = pairs.where(pairs.values != 0).among(np.isfinite(values))
    if not len(pairs):
        return Estimate.undefined("nobody has preferred one of two items that have this metric")
    right = (1 + np.sign(values[pairs.items[0]] - values[pairs.items[1]]) * pairs.values) / 2
    jackknife = pairs.jackknife(images)
    share = jackknife.resampled(jackknife.means(right, np.ones(len(right))))
    return Agreement.keeping(share.estimate(len(right), "preferences", "proportion"), share, pairs, images)


def mean_rating(ratings: Judged, images: np.ndarray) -> Estimate:
    if not len(ratings):
        return Estimate.undefined("nobody has rated its captions")
    return _mean(ratings.values, ratings.jackknife(images), "ratings")


def win_share(pairs: Judged, own: np.ndarray, images: np.ndarray) -> Estimate:
    """Estimate how often the `own` items won against others, a tie as half."""
    pairs = pairs.where(own[pairs.items].sum(0) == 1)
    if not len(pairs):
        return Estimate.undefined("nobody has compared it with another system")
    won = (1 + np.where(own[pairs.items[0]], pairs.values, -pairs.values)) / 2
    return _mean(won, pairs.jackknife(images), "comparisons", proportion=True)


def metric_mean(values: np.ndarray, images: np.ndarray, *, is_share: bool = False) -> Estimate:
    """Estimate the mean over images. With `is_share`, the metric runs from 0 to 1, and so does its interval."""
    known = np.isfinite(values)
    if not known.any():
        return Estimate.undefined("none of its items has this metric")
    is_binary = is_share and bool(np.isin(values[known], (0, 1)).all())
    mean = _mean(values[known], Jackknife(None, images[known]), "items", proportion=is_binary)
    if not mean.ci95 or values[known].min() < 0:
        return mean
    low, high = mean.ci95
    return replace(mean, ci95=(max(low, 0.0), min(high, 1.0) if is_share else high))


def share_of_mentions(shares: np.ndarray, mentions: np.ndarray, images: np.ndarray) -> Estimate:
    """Pool each caption's share of its mentions, so that every mention counts alike."""
    if not (known := mentions > 0).any():
        return Estimate.undefined("none of its captions names an object")
    jackknife = Jackknife(None, images[known])
    pooled = jackknife.resampled(jackknife.means(shares[known], mentions[known]))
    return pooled.estimate(int(mentions.sum()), "mentions", "proportion")


def _mean(terms: np.ndarray, jackknife: Jackknife, of: str, *, proportion: bool = False) -> Estimate:
    means = _means(jackknife, np.zeros(len(terms), int), terms)[:, 0]
    return jackknife.resampled(means).estimate(len(terms), of, "proportion" if proportion else "real")


def _means(jackknife: Jackknife, bucket: np.ndarray, terms: np.ndarray) -> np.ndarray:
    add = jackknife.adder(bucket, int(bucket.max()) + 1)
    return ratio(add(terms), add(None))


def system_pearson(values: np.ndarray, answers: Judged, images: np.ndarray, systems: np.ndarray) -> Estimate:
    """Correlate the metric's means with people's, over the same answers (Pearson's r). `systems` is -1 for none.

    With ratings a case is a system. With comparisons it is a pair of systems, taken both ways round: the mean
    gap in the metric against wins minus losses for each comparison. The systems themselves are not resampled.
    """
    answers = answers.among(np.isfinite(values) & (systems >= 0))
    paired = len(answers.items) == 2
    if paired:
        answers = answers.where(np.not_equal(*systems[answers.items]))
        first, second = systems[answers.items]
        turn = np.sign(second - first)
        cases = np.minimum(first, second) * len(systems) + np.maximum(first, second)
        metric, human = turn * np.subtract(*values[answers.items]), turn * answers.values
    else:
        cases, metric, human = systems[answers.items[0]], values[answers.items[0]], answers.values
    distinct, bucket = np.unique(cases, return_inverse=True)
    of = "pairs of systems" if paired else "systems"
    if len(distinct) < FEWEST_SYSTEMS:
        return Estimate.undefined(f"it needs answers on at least {FEWEST_SYSTEMS} {of}", len(distinct), of)
    jackknife = answers.jackknife(images)
    if not paired:
        metric, human = metric - metric[0], human - human[0]
    # In units of its own range, so that a metric of tiny values is not taken for a constant.
    x, y = (_means(jackknife, bucket, each / (np.abs(each).max() or 1)) for each in (metric, human))
    if not paired:
        x, y = (each - defined_mean(each)[:, None] for each in (x, y))
    metric_squares, human_squares = np.nansum(x**2, 1), np.nansum(y**2, 1)
    r = ratio(np.nansum(x * y, 1), np.sqrt(metric_squares * human_squares)).clip(-1, 1)
    # One image may hold all of a rare fault. Without it nothing is left of r, which the interval must show.
    is_flat = (metric_squares < _FLAT) & (human_squares > _FLAT)
    r[1:] = np.where(is_flat, 0, r)[1:]
    resampled = jackknife.resampled(r)
    if abs(r[0]) > 1 - 1e-9:
        reason = "the means lie on a line, so it has no interval"
        return Agreement.keeping(
            Estimate(float(r[0]), len(distinct), of, reason=reason), resampled, answers, images
        )
    flat = "the metric or the answers do not tell the systems apart"
    estimate = resampled.estimate(len(distinct), of, "coefficient", undefined=flat)
    return Agreement.keeping(estimate, resampled, answers, images)
