"""Intervals that treat both the annotators and the questions as samples: a two-way jackknife.

A figure is recomputed without each annotator, without each question, and without each cell (one annotator's
answers to one question). The first two variances both contain the third, so it is taken off once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.stats.estimates import ANNOTATORS, COUPLES, LEVEL, Estimate, critical_t, ratio

Scale = Literal["real", "positive", "proportion", "coefficient", "reliability"]

# Units are left out one by one while they are few. Beyond that, seeded groups of them are, and fewer groups as
# answers times groups passes _WORK.
_SINGLY, _FEWEST_GROUPS, _MOST_GROUPS, _WORK = 250, 30, 100, 1_000_000
_MASK_CELLS = 500_000
FOR_THESE_PEOPLE = "the interval holds for these annotators only, as there are too few to resample"


def scale_of(statistic: str) -> Scale:
    if statistic in ("observed_agreement", "same_order", "agreement_ties_as_coin_tosses", "word_f1"):
        return "proportion"
    if statistic in ("icc_1_k", "icc_2_k", "split_half"):
        return "reliability"
    return "positive" if statistic == "mae" else "coefficient"


def group(units: np.ndarray, seed: int) -> np.ndarray:
    """Number the units from 0, merging them at random if there are too many to leave out one by one."""
    distinct, numbers = np.unique(units, return_inverse=True)
    affordable = max(_WORK // max(units.shape[-1], 1), _FEWEST_GROUPS)
    limit = min(affordable, _MOST_GROUPS)
    if len(distinct) <= min(affordable, _SINGLY):
        return numbers.reshape(units.shape)
    return (np.random.default_rng(seed).permutation(len(distinct)) % limit)[numbers].reshape(units.shape)


@dataclass(frozen=True)
class Resampled:
    """A value, and how far it moves when each group is left out."""

    value: float
    #: By annotator group. Two figures from one study share these groups, so their difference is paired.
    annotators: dict[int, float]
    questions: tuple[np.ndarray, ...]
    cells: tuple[np.ndarray, ...]

    def __sub__(self, other: "Resampled") -> "Resampled":
        """Subtract a figure that is on other questions."""
        mine, theirs = self.annotators, other.annotators
        paired = {who: mine.get(who, 0.0) - theirs.get(who, 0.0) for who in mine | theirs}
        questions, cells = self.questions + other.questions, self.cells + other.cells
        return Resampled(self.value - other.value, paired, questions, cells)

    def spread(self) -> tuple[float, float]:
        """Compute the standard error, and its degrees of freedom by Satterthwaite's rule. NaN if there is none."""
        parts = [part for part in map(_variance, self.questions) if part]
        total = sum(variance for variance, _ in parts)
        if people := _variance(np.array([*self.annotators.values()])):
            overlap = sum(part[0] for part in map(_variance, self.cells) if part) if parts else 0
            if people[0] > overlap or not parts:
                total += people[0] - overlap
                parts.append(people)
        if not parts:
            return np.nan, np.nan
        if total < 1e-20:
            return 0.0, np.inf
        freedom = total**2 / sum(variance**2 / df for variance, df in parts)
        return float(np.sqrt(total)), float(max(freedom, min(df for _, df in parts)))

    def estimate(
        self,
        n: int,
        of: str,
        scale: Scale = "real",
        *,
        undefined: str = "",
        spread: tuple[float, float] | None = None,
    ) -> Estimate:
        """Give the value its interval. `undefined` is the reason to give if the value does not exist.

        `spread` is a standard error and its degrees of freedom, to use in place of the figure's own.
        """
        if not np.isfinite(self.value):
            return Estimate.undefined(undefined or "there are too few answers", n, of)
        error, freedom = spread or self.spread()
        if np.isnan(error):
            return Estimate(self.value, n, of, reason="too few answers for an interval")
        bounded = scale not in ("real", "positive")
        perfect = bounded and self.value > 1 - 1e-9
        if perfect or (error == 0 and scale == "proportion" and self.value < 1e-9):
            return self._at_the_edge(n, of, scale)
        if error == 0:
            return Estimate(self.value, n, of, reason="it does not vary, so it has no interval")
        reach = critical_t(freedom) * error
        note = ""
        if self.annotators and sum(map(math.isfinite, self.annotators.values())) < 2:
            note = FOR_THESE_PEOPLE
        return Estimate(self.value, n, of, _interval(self.value, reach, scale), note=note)

    def _at_the_edge(self, n: int, of: str, scale: Scale) -> Estimate:
        """Bound a figure at the end of its scale, which never varies when resampled, yet may rest on little."""
        units = sum(map(len, self.questions))
        if of not in (ANNOTATORS, COUPLES):
            units = min(units, n)
        bound = (LEVEL / 2) ** (1 / max(units, 1))
        lowest = bound if scale == "proportion" else 2 * bound - 1
        interval = (lowest, 1.0) if self.value > 0.5 else (0.0, 1 - bound)
        note = "nothing varied, so the interval is from a binomial bound"
        return Estimate(self.value, n, of, interval, note=note)


def _variance(shifts: np.ndarray) -> tuple[float, int] | None:
    """Compute the jackknife's variance and its degrees of freedom, if two shifts or more have a value."""
    shifts = shifts[np.isfinite(shifts)]
    if (count := len(shifts)) < 2:
        return None
    deviations = shifts - shifts.sum() / count
    return float((deviations * deviations).sum() / count * (count - 1)), count - 1


def _interval(value: float, reach: float, scale: Scale) -> tuple[float, float]:
    """Make the interval symmetric on a scale that has no ends, so that it stays inside the figure's own."""
    if scale == "proportion" and 0 < value < 1:
        low, high = _interval(2 * value - 1, 2 * reach, "coefficient")
        return (low + 1) / 2, (high + 1) / 2
    if scale == "coefficient" and abs(value) < 1:
        centre, reach = np.arctanh(value), reach / (1 - value**2)
        return float(np.tanh(centre - reach)), float(np.tanh(centre + reach))
    if scale == "reliability":
        low, high = _interval(1 - value, reach, "positive")
        return 1 - high, 1 - low
    if scale == "positive" and value > 0:
        factor = float(np.exp(min(reach / value, 50)))
        return value / factor, value * factor
    return value - reach, value + reach


class Jackknife:
    """Its results have a row for the whole data, then one for each group left out."""

    def __init__(self, annotators: np.ndarray | None, questions: np.ndarray, seed: int = 0) -> None:
        """Give each answer's annotator group (from `group`), or None to hold annotators fixed, and its question.

        `questions` may have two rows, where an answer belongs to two units, such as two images.
        """
        self._annotator_groups, people, cells = [], None, None
        if annotators is not None:
            groups, people = np.unique(annotators, return_inverse=True)
            self._annotator_groups = groups.tolist()
            cells = group(annotators.astype(np.int64) * (questions.max(initial=0) + 1) + questions, seed + 1)
        sides = [people, group(questions, seed), cells]
        sizes = [0 if side is None else int(side.max(initial=-1)) + 1 for side in sides]
        self._sides = [(np.atleast_2d(side), sizes[at]) for at, side in enumerate(sides) if side is not None]
        self._ends = np.cumsum(sizes).tolist()
        self.rows = 1 + self._ends[-1]

    def sums(
        self,
        bucket: np.ndarray,
        buckets: int,
        weights: np.ndarray | None = None,
        answers: Sequence[np.ndarray] | None = None,
    ) -> np.ndarray:
        """Sum terms into buckets. A term goes with any of the `answers` it rests on: by default, its own."""
        return self.adder(bucket, buckets, answers)(weights)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Add up one value from each answer."""
        return self.sums(np.zeros(len(values), dtype=int), 1, values)[:, 0]

    def means(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return ratio(self.totals(weights * values), self.totals(weights))

    def adder(
        self, bucket: np.ndarray, buckets: int, answers: Sequence[np.ndarray] | None = None
    ) -> Callable[[np.ndarray | None], np.ndarray]:
        """Return `sums` as a function of the weights, for when the same terms are summed many times."""
        places, start = [], 1
        for side, size in self._sides:
            groups = [row[each] for each in answers for row in side] if answers else list(side)
            for at, member in enumerate(groups):
                # A term that is in one group twice is still lost only once. Row 0 is the bin for the rest.
                row = member + start
                for earlier in groups[:at]:
                    row *= member != earlier
                if row.any():
                    places.append(row * buckets + bucket)
            start += size

        def add(weights: np.ndarray | None) -> np.ndarray:
            lost = np.zeros(self.rows * buckets)
            for place in places:
                lost += np.bincount(place, weights, len(lost))
            lost[:buckets] = 0
            return np.bincount(bucket, weights, buckets) - lost.reshape(self.rows, buckets)

        return add

    def masks(self) -> Iterator[np.ndarray]:
        """Yield the same rows as columns of 0s and 1s over the answers, a few at a time."""
        count = self._sides[0][0].shape[1]
        yield np.ones((count, 1))
        width = max(_MASK_CELLS // max(count, 1), 1)
        for side, size in self._sides:
            for start in range(0, size, width):
                yield (side[:, :, None] != np.arange(start, min(start + width, size))).all(0).astype(float)

    def resampled(self, values: np.ndarray, counts: np.ndarray | None = None) -> Resampled:
        """Sort a figure's rows by what they leave out. `counts`, by row, shows the questions that add nothing."""
        shifts, ends = values[1:] - values[0], self._ends
        people, questions, cells = shifts[: ends[0]], shifts[ends[0] : ends[1]], shifts[ends[1] :]
        if counts is not None:
            questions = questions[counts[1 + ends[0] : 1 + ends[1]] < counts[0] - 1e-9]
        by_group = dict(zip(self._annotator_groups, people.tolist(), strict=True))
        return Resampled(float(values[0]), by_group, (questions,), (cells,))

    def estimates(
        self, rows: dict[str, np.ndarray], n: int, of: str, undefined: str, scale: Scale | None = None
    ) -> dict[str, Estimate]:
        """Estimate each named statistic from its rows, by default on its own scale."""
        return {
            name: self.resampled(values).estimate(n, of, scale or scale_of(name), undefined=undefined)
            for name, values in rows.items()
        }

    def over_questions(self, values: np.ndarray, counts: np.ndarray | None = None) -> Resampled:
        """Resample questions alone, for a figure about these annotators and not about others like them."""
        return replace(self.resampled(values, counts), annotators={}, cells=())

    def each_row(self, figures: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Call `figures` on `masks`. It returns a column for each of theirs, and those become the rows."""
        return np.concatenate([figures(keep).T for keep in self.masks()])
