"""Set the words that a judge marked beside those that people marked, as `standing_in` does for single values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from analysis.stats.alt_test import leads_of
from analysis.stats.estimates import chance_corrected, ratio
from analysis.stats.judgments import summing
from analysis.stats.marked_words import MarkedWords
from analysis.stats.resampling import Jackknife

KAPPA = "word_kappa"
NAMES = ("observed_agreement", KAPPA, "word_f1")


@dataclass(frozen=True)
class JudgedWords:
    """Counts of words, by person's answer."""

    caption: np.ndarray
    words: np.ndarray
    by_person: np.ndarray
    by_judge: np.ndarray
    by_both: np.ndarray
    #: For every two answers, the words that both marked. An answer is paired with itself too.
    in_common: sparse.csr_array

    @classmethod
    def of(cls, marks: MarkedWords, answers: int) -> Self:
        """`marks` has that many answers from people, and then the judge's to each caption in order."""
        matrix, caption = marks.matrix(), marks.caption[:answers]
        people, judge = matrix[:answers], matrix[answers + caption]
        by_person, by_judge, by_both = (each.sum(axis=1) for each in (people, judge, people.multiply(judge)))
        return cls(caption, marks.words[:answers], by_person, by_judge, by_both, people @ people.T)

    def agreement(self, jackknife: Jackknife, fewest: int) -> tuple[np.ndarray, np.ndarray]:
        """Compute the judge's `NAMES` and people's, by jackknife row, on captions that keep `fewest` answers.

        Every word weighs the same, however many people saw it.
        """
        by_caption = summing(self.caption)

        def figures(keep: np.ndarray) -> np.ndarray:
            sizes = (by_caption @ keep)[self.caption]
            shares = keep * (sizes >= fewest) / np.maximum(sizes, 1)
            words, marked = self.words @ shares, self.by_person @ shares
            with_others = (self.in_common @ keep - self.by_person[:, None]) / np.maximum(sizes - 1, 1)
            with_judge = _agreement(words, self.by_judge @ shares, marked, self.by_both @ shares)
            return np.concatenate(
                [with_judge, _agreement(words, marked, marked, (shares * with_others).sum(0))]
            )

        judge, people = np.split(jackknife.each_row(figures), 2, axis=1)
        return judge, people

    def leads(self) -> np.ndarray:
        """Score by the mean F1 with each of the others, where two answers that mark nothing have an F1 of 1.

        A share of words agreed on would favour whoever marks nothing.
        """
        pairs, unmarked = self.in_common.tocoo(), self.by_person == 0
        f1 = 2 * pairs.data / (self.by_person[pairs.row] + self.by_person[pairs.col])
        with_everyone = np.bincount(pairs.row, f1, len(self.caption))
        with_everyone = with_everyone + unmarked * np.bincount(self.caption, unmarked)[self.caption]
        with_judge = np.nan_to_num(ratio(2 * self.by_both, self.by_person + self.by_judge), nan=1)
        return leads_of(with_everyone - 1, np.bincount(self.caption, with_judge)[self.caption] - with_judge)


def _agreement(words: np.ndarray, first: np.ndarray, second: np.ndarray, both: np.ndarray) -> np.ndarray:
    """Compute `NAMES` from how many words there are, and how many each side marked, and both."""
    first, second, both = (ratio(each, words) for each in (first, second, both))
    observed, chance = 1 - first - second + 2 * both, first * second + (1 - first) * (1 - second)
    return np.array([observed, chance_corrected(observed, chance), ratio(2 * both, first + second)])
