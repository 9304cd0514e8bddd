"""Whether comparing is quicker than rating. The unit is the annotator, not the answer."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from analysis.stats.estimates import ANNOTATORS, CONFIDENCE, Estimate


@dataclass(frozen=True)
class MeanTest:
    annotators: int
    mean: float | None = None
    ci95: tuple[float, float] | None = None
    t: float | None = None
    p_two_sided: float | None = None
    wilcoxon_p_two_sided: float | None = None
    #: Of the differences, or within the groups.
    sd: float | None = None
    #: Why the figures that are None have no value.
    reason: str = ""

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.annotators, ANNOTATORS, self.ci95, self.reason)

    @property
    def effect_size(self) -> float | None:
        """Cohen's dz for differences, and his d for two groups."""
        return self.mean / self.sd if self.mean is not None and self.sd else None


def paired_test(differences: np.ndarray) -> MeanTest:
    """Student's t and Wilcoxon's signed ranks, on one difference from each annotator."""
    # Rounding restores the ties that subtracting floats breaks, on which Wilcoxon's p depends.
    differences = np.round(differences, 9)
    if len(differences) < 2:
        return MeanTest(len(differences), reason="it needs two annotators or more")
    if np.ptp(differences) == 0:
        return MeanTest(len(differences), float(differences[0]), reason="it is the same for every annotator")
    result = _from_scipy(stats.ttest_1samp(differences, 0), len(differences), differences.mean())
    return replace(
        result,
        wilcoxon_p_two_sided=float(stats.wilcoxon(differences).pvalue),
        sd=float(differences.std(ddof=1)),
    )


def two_group_test(first: np.ndarray, second: np.ndarray) -> MeanTest:
    """Welch's t, on one value from each annotator."""
    count = len(first) + len(second)
    if min(len(first), len(second)) < 2:
        return MeanTest(count, reason="it needs two annotators or more in each group")
    gap = float(first.mean() - second.mean())
    if min(np.ptp(first), np.ptp(second)) < 1e-9:
        return MeanTest(count, gap, reason="the annotators in one group do not vary")
    sd = np.sqrt((first.var() * len(first) + second.var() * len(second)) / (count - 2))
    return replace(_from_scipy(stats.ttest_ind(first, second, equal_var=False), count, gap), sd=float(sd))


def _from_scipy(test: "stats._result_classes.TtestResult", annotators: int, mean: float) -> MeanTest:
    low, high = test.confidence_interval(CONFIDENCE)
    return MeanTest(
        annotators, float(mean), (float(low), float(high)), float(test.statistic), float(test.pvalue)
    )
