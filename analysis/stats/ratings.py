"""How closely each couple of judges' ratings agree. Results are by jackknife row and couple."""

import numpy as np
import pandas as pd

from analysis.stats.estimates import chance_corrected, ratio
from analysis.stats.pairing import Pairing
from analysis.stats.resampling import Jackknife


class CoupleRatings:
    def __init__(self, pairing: Pairing, jackknife: Jackknife) -> None:
        self.pairing, self.jackknife = pairing, jackknife
        self._sum = jackknife.adder(pairing.couple, pairing.couples, pairing.answers)
        self.counts = self._sum(None)

    def pearson(self) -> np.ndarray:
        return self._correlation(self.pairing.first, self.pairing.second)

    def spearman(self) -> np.ndarray:
        """Correlate the ranks. They are those of the whole data, in the rows that leave something out too."""
        values = pd.DataFrame({"first": self.pairing.first, "second": self.pairing.second.round(9)})
        ranks = values.groupby(self.pairing.couple).rank(pct=True)
        return self._correlation(ranks["first"].to_numpy(), ranks["second"].to_numpy())

    def mean_absolute_error(self) -> np.ndarray:
        return self._mean(np.abs(self.pairing.first - self.pairing.second))

    def observed_agreement(self) -> np.ndarray:
        return self._mean((self.pairing.first == self.pairing.second).astype(float))

    def quadratic_kappa(self) -> np.ndarray:
        """Compute Cohen's (1968) weighted κ. Distances are the scale's own, so unused points still count."""
        first, second = self.pairing.first, self.pairing.second
        origin = first.mean() if len(first) else 0
        first, second = first - origin, second - origin
        by_chance = self._mean(first**2 + second**2) - 2 * self._mean(first) * self._mean(second)
        return 1 - ratio(self._mean((first - second) ** 2), by_chance)

    def category_kappas(self, points: np.ndarray) -> dict[str, np.ndarray]:
        first, second = (self._shares(values, points) for values in (self.pairing.first, self.pairing.second))
        plain = chance_corrected(self.observed_agreement(), (first * second).sum(-1))
        first, second = first.cumsum(-1)[..., :-1], second.cumsum(-1)[..., :-1]
        by_chance = (first + second - 2 * first * second) @ np.diff(points)
        return {"cohen_kappa": plain, "linear_kappa": 1 - ratio(self.mean_absolute_error(), by_chance)}

    def _shares(self, values: np.ndarray, points: np.ndarray) -> np.ndarray:
        bucket = self.pairing.couple * len(points) + np.searchsorted(points, values)
        counts = self.jackknife.sums(bucket, self.pairing.couples * len(points), None, self.pairing.answers)
        return ratio(counts.reshape(*self.counts.shape, len(points)), self.counts[..., None])

    def _correlation(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Centring first keeps rounding error far below any real variance.
        first, second = (values - (values.mean() if len(values) else 0) for values in (first, second))
        mean_first, mean_second = self._mean(first), self._mean(second)
        variances = [self._mean(first**2) - mean_first**2, self._mean(second**2) - mean_second**2]
        spread = np.sqrt(np.prod([np.where(each > 1e-10, each, np.nan) for each in variances], axis=0))
        return ((self._mean(first * second) - mean_first * mean_second) / spread).clip(-1, 1)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self._sum(values), self.counts)
