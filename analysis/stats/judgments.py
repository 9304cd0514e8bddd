"""One task's answers as arrays, at most one from each annotator to each question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.stats.resampling import Jackknife


@dataclass(frozen=True)
class Judgments:
    annotator: np.ndarray
    #: Numbered from 0, in file order.
    question: np.ndarray
    #: A rating; or 1, 0 or -1 for a, tie or b.
    value: np.ndarray
    #: By question: the item's truth, or a's truth less b's. NaN where it is unknown.
    truth: np.ndarray
    jackknife: Jackknife
    #: Every value that could have been given, used or not.
    points: np.ndarray
    compared: bool

    @property
    def questions(self) -> int:
        return len(self.truth)

    @cached_property
    def per_question(self) -> np.ndarray:
        return np.bincount(self.question, minlength=self.questions)


def summing(groups: np.ndarray, count: int | None = None) -> sparse.csr_array:
    """Make a matrix that adds up rows by their group."""
    shape = (int(groups.max(initial=-1)) + 1 if count is None else count, len(groups))
    return sparse.csc_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), shape=shape).tocsr()


def linked(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """Give each of `count` nodes a number that it shares with all those that these links connect it to."""
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]
