"""How much quicker comparing typically is than rating, for new annotators on new questions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # it imports scipy.stats, which is slow, on first use

from analysis.stats.crossed import CrossedFit, fit_crossed
from analysis.stats.estimates import Estimate, critical_t, effective_number
from analysis.stats.resampling import Jackknife, Resampled
from analysis.stats.t_test import TTest, cautious_test

# A log time this many robust standard deviations above its task's median is a pause, and counts as no longer.
_PAUSE = 3.0
# No annotator weighs more than this many average ones.
_HEAVIEST = 1.5
# Keeps the interval of a tiny study within what a float can hold.
_LARGEST_LOG = 20.0


@dataclass(frozen=True)
class TaskTimes:
    """One task's answers."""

    seconds: np.ndarray
    annotator: np.ndarray
    question: np.ndarray
    jackknife: Jackknife


@dataclass(frozen=True)
class TypicalTimes:
    fit: CrossedFit
    #: Of the geometric means, with its test.
    time_ratio: Estimate
    p_two_sided: float
    #: The logarithm of comparing's mean time over rating's, with pauses capped; and the same in seconds.
    log_mean_ratio: Resampled
    seconds_saved: Estimate
    saving_p_two_sided: float
    #: The mean time without pauses, midway between the two tasks.
    seconds: float


def typical_times(rating: TaskTimes, comparing: TaskTimes) -> TypicalTimes | None:
    """Fit log time with crossed effects, and test the tasks' difference. Returns None if it does not vary."""
    log_time = np.log(np.r_[rating.seconds, comparing.seconds])
    annotator = np.unique(np.r_[rating.annotator, comparing.annotator], return_inverse=True)[1]
    compared = np.arange(len(log_time)) >= len(rating.seconds)
    fit = fit_crossed(log_time, compared, annotator, np.r_[rating.question, comparing.question])

    values, weights = fit.adjusted, fit.weights
    separate_groups = not np.intersect1d(rating.annotator, comparing.annotator).size
    if separate_groups:
        # Between separate groups, the annotators' own speeds are part of the error, and must not be taken out.
        values = log_time
        weights = 1 / (1 / weights + np.bincount(annotator)[annotator] * fit.annotator_sd**2)
    weights = np.concatenate([_capped(weights[rows], annotator[rows]) for rows in (~compared, compared)])
    by_annotator = np.bincount(annotator, weights / np.bincount(compared, weights)[compared.astype(int)])
    effective_annotators = float(effective_number(by_annotator)) - separate_groups

    def difference(task_mean: Callable[[np.ndarray, np.ndarray, Jackknife], Resampled]) -> Resampled:
        rating_mean = task_mean(values[~compared], weights[~compared], rating.jackknife)
        return task_mean(values[compared], weights[compared], comparing.jackknife) - rating_mean

    # A task whose times spread more has a lower geometric mean for the same cost, so seconds rest on plain means.
    log_ratio, log_mean_ratio = difference(_mean_log), difference(_log_mean)
    ratio_test = cautious_test(log_ratio, effective_annotators)
    saving_test = cautious_test(log_mean_ratio, effective_annotators)
    if ratio_test is None or saving_test is None:
        return None
    low, high = np.exp(np.clip(ratio_test.ci95, -_LARGEST_LOG, _LARGEST_LOG)).tolist()
    time_ratio = Estimate(float(np.exp(ratio_test.value)), len(log_time), "answers", (low, high))
    midway = log_time - saving_test.value * (compared - 0.5)
    seconds, log_reach = _mean_without_pauses(midway, annotator)
    saved = _seconds_saved(saving_test, seconds, log_reach, int(annotator.max()) + 1)
    return TypicalTimes(
        fit, time_ratio, ratio_test.p_two_sided, log_mean_ratio, saved, saving_test.p_two_sided, seconds
    )


def _capped(weights: np.ndarray, annotator: np.ndarray) -> np.ndarray:
    """Scale down the weights of anyone who gave far more of a task's answers than the others did."""
    who = np.unique(annotator, return_inverse=True)[1]
    totals = np.bincount(who, weights)
    return weights * np.minimum(_HEAVIEST * totals.mean() / totals, 1)[who]


def _mean_log(log_time: np.ndarray, weights: np.ndarray, jackknife: Jackknife) -> Resampled:
    return jackknife.resampled(jackknife.means(log_time, weights))


def _log_mean(log_time: np.ndarray, weights: np.ndarray, jackknife: Jackknife) -> Resampled:
    return jackknife.resampled(np.log(jackknife.means(_seconds_without_pauses(log_time), weights)))


def _seconds_without_pauses(log_time: np.ndarray) -> np.ndarray:
    # Times that are mostly equal, as when rounded to seconds, have a median deviation of nothing.
    spread = scipy.stats.median_abs_deviation(log_time, scale="normal") or log_time.std()
    return np.exp(np.minimum(log_time, np.median(log_time) + _PAUSE * spread))


def _mean_without_pauses(log_time: np.ndarray, annotator: np.ndarray) -> tuple[float, float]:
    """Return the mean of the annotators' mean seconds, and half the width of the 95% interval of its logarithm."""
    means = np.bincount(annotator, _seconds_without_pauses(log_time)) / np.bincount(annotator)
    reach = critical_t(len(means) - 1) * scipy.stats.sem(means) / means.mean()
    return float(means.mean()), float(reach)


def _seconds_saved(log_ratio: TTest, seconds: float, log_reach: float, annotators: int) -> Estimate:
    """Turn the ratio into seconds. The interval allows for the error in `seconds`, and keeps its side of zero."""

    def saving(log: float) -> float:
        return float(-2 * seconds * np.sinh(np.clip(log, -_LARGEST_LOG, _LARGEST_LOG) / 2))

    saved = saving(log_ratio.value)

    def widened(end: float) -> float:
        if end * saved <= 0:
            return end
        distance = np.log(end / saved)
        return float(saved * np.exp(np.sign(distance) * np.hypot(distance, log_reach)))

    low, high = sorted(widened(saving(end)) for end in log_ratio.ci95)
    return Estimate(saved, annotators, "annotators", (low, high))
