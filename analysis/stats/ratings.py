"""How closely each couple of judges' ratings agree. Results are by jackknife row and couple."""

import numpy as np
import pandas as pd

from analysis.stats.estimates import ratio
from analysis.stats.pairing import Pairing
from analysis.stats.resampling import Jackknife


class CoupleRatings:
    def __init__(self, pairing: Pairing, jackknife: Jackknife) -> None:
        self.pairing, self.jackknife = pairing, jackknife
        self._count = self._sum(None)

    def pearson(self) -> np.ndarray:
        return self._correlation(self.pairing.first, self.pairing.second)

    def spearman(self) -> np.ndarray:
        """Ranks are those of the whole data, in the rows that leave something out too."""
        first, second = (
            pd.Series(values).groupby(self.pairing.couple).rank(pct=True).to_numpy()
            for values in (self.pairing.first, self.pairing.second.round(9))
        )
        return self._correlation(first, second)

    def _correlation(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Centring first keeps rounding error far below any real variance.
        first, second = (values - (values.mean() if len(values) else 0) for values in (first, second))
        mean_first, mean_second = self._mean(first), self._mean(second)
        variances = [self._mean(first**2) - mean_first**2, self._mean(second**2) - mean_second**2]
        spread = np.sqrt(np.prod([np.where(each > 1e-10, each, np.nan) for each in variances], axis=0))
        return ((self._mean(first * second) - mean_first * mean_second) / spread).clip(-1, 1)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self._sum(values), self._count)

    def _sum(self, values: np.ndarray | None) -> np.ndarray:
        return self.jackknife.sums(self.pairing.couple, self.pairing.couples, values, self.pairing.answers)
