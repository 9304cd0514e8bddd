"""Signs that an annotator was not attending. They are grounds to look, never to exclude unseen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from analysis.stats.estimates import ratio

FEWEST_ANSWERS, FEWEST_ANNOTATORS = 10, 5
FAST_SECONDS, FAST_SHARE, FAR_Z = 1.0, 1 / 3, 3.0


@dataclass(frozen=True)
class Checked:
    """An annotator who has enough answers to be checked."""

    who: int
    n: int
    measure: float
    flagged: bool


def circular_triples(
    annotator: np.ndarray, winner: np.ndarray, loser: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Count, by annotator, the triples of items ordered in a circle, and all with three strict preferences."""
    width = int(max(winner.max(initial=0), loser.max(initial=0))) + 1
    nodes, ends = np.unique(annotator * width + np.stack([winner, loser]), return_inverse=True)
    beats = sparse.csr_array((np.ones(len(winner)), tuple(ends.reshape(2, -1))), shape=(len(nodes),) * 2)
    two_steps = beats @ beats
    circular = np.bincount(nodes // width, two_steps.multiply(beats.T).sum(1))
    ordered = np.bincount(nodes // width, two_steps.multiply(beats).sum(1))
    return circular / 3, circular / 3 + ordered


def too_fast(annotator: np.ndarray, task: np.ndarray, seconds: np.ndarray) -> list[Checked]:
    """Measure each annotator's median time. Flag it if it is short, or a small share of everyone's."""
    shares = pd.Series(seconds) / pd.Series(seconds).groupby(task).transform("median").to_numpy()
    timed = pd.DataFrame({"seconds": seconds, "share": shares}).groupby(annotator)
    counts, medians = timed["seconds"].count(), timed.median()
    return [
        Checked(who, n, median, median < FAST_SECONDS or share < FAST_SHARE)
        for (who, n), (median, share) in zip(counts.items(), medians.to_numpy().tolist(), strict=True)
        if n >= FEWEST_ANSWERS
    ]


def far_from_the_rest(
    annotator: np.ndarray, task: np.ndarray, question: np.ndarray, value: np.ndarray
) -> list[Checked]:
    """Measure each annotator's distance from others' mean answer, as a multiple of the usual one."""
    if len(np.unique(annotator)) < FEWEST_ANNOTATORS:
        return []
    others = ratio(np.bincount(question, value)[question] - value, np.bincount(question)[question] - 1)
    distance = pd.Series(np.abs(others - value))
    distance /= distance.groupby(task).transform("mean")
    counts, means = distance.groupby(annotator).count(), distance.groupby(annotator).mean()
    counts, means = counts[counts >= FEWEST_ANSWERS], means[counts >= FEWEST_ANSWERS]
    if len(means) < FEWEST_ANNOTATORS:
        return []
    # Someone with few answers strays further by chance, so their bar is higher.
    between = stats.median_abs_deviation(means, scale="normal")
    bar = FAR_Z * np.maximum(between, distance.std() / np.sqrt(counts))
    return [*map(Checked, means.index, counts, means, means - means.median() > bar + 1e-9)]
