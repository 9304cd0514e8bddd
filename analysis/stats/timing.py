"""Whether comparing is quicker than rating. The unit is the annotator, not the answer."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.stats.estimates import CONFIDENCE, LEVEL, defined_mean, ratio
from analysis.stats.resampling import Jackknife, Resampled


@dataclass(frozen=True)
class TimeTest:
    annotators: int
    seconds_saved: float | None = None
    ci95: tuple[float, float] | None = None
    t: float | None = None
    p_two_sided: float | None = None
    wilcoxon_p_two_sided: float | None = None
    cohen_dz: float | None = None
    #: Why the figures that are None have no value.
    reason: str = ""

    @property
    def significant(self) -> bool:
        return self.p_two_sided is not None and self.p_two_sided < LEVEL


def mean_seconds(annotator: np.ndarray, seconds: np.ndarray, jackknife: Jackknife) -> Resampled:
    """The mean of the annotators' own means."""
    people, who = np.unique(annotator, return_inverse=True)
    means = ratio(jackknife.sums(who, len(people), seconds), jackknife.sums(who, len(people)))
    return jackknife.resampled(defined_mean(means))


def paired_time_test(rating: np.ndarray, comparing: np.ndarray) -> TimeTest:
    """Student's paired t and Wilcoxon's signed ranks, on each annotator's mean time in the two tasks."""
    # Rounding restores the ties that subtracting floats breaks, on which Wilcoxon's p depends.
    saved = np.round(rating - comparing, 9)
    if len(saved) < 2:
        return TimeTest(len(saved), reason="fewer than two annotators were timed on both tasks")
    if np.ptp(saved) == 0:
        return TimeTest(len(saved), float(saved[0]), reason="every annotator saved exactly the same time")
    test = stats.ttest_1samp(saved, 0)
    low, high = test.confidence_interval(CONFIDENCE)
    return TimeTest(
        annotators=len(saved),
        seconds_saved=float(saved.mean()),
        ci95=(float(low), float(high)),
        t=float(test.statistic),
        p_two_sided=float(test.pvalue),
        wilcoxon_p_two_sided=float(stats.wilcoxon(saved).pvalue),
        cohen_dz=float(saved.mean() / saved.std(ddof=1)),
    )
