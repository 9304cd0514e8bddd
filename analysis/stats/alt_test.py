"""The alternative annotator test (Calderon, Reichart and Dror, 2025): could a judge replace a person?

Each person is left out in turn, and they and the judge are scored against the other people who answered the question.
An answer's lead is 1 if the person scores higher, -1 if the judge does, and 0 if they are level.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # it imports scipy.stats, which is slow, on first use
from scipy import special

from analysis.stats.estimates import LEVEL, ratio

#: The authors' margins, by who the annotators are.
EPSILONS = {0.1: "crowd workers", 0.15: "skilled annotators", 0.2: "experts"}
#: No study knows how skilled its annotators are, so the default is the hardest to pass.
DEFAULT_EPSILON = min(EPSILONS)
#: A person with fewer questions is not tested, but still stands among the others.
MIN_QUESTIONS = 30
PASSING_RATE = 0.5


def leads_of(person_scores: np.ndarray, judge_scores: np.ndarray) -> np.ndarray:
    """Compare the scores, taking a difference of rounding error for none."""
    return np.sign(np.round(person_scores - judge_scores, 9))


def leads_on_ratings(question: np.ndarray, value: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Score by distance from the others' mean, which orders answers as their root mean squared error does.

    All three are by person's answer, and every question has two answers or more.
    """
    others = np.bincount(question)[question] - 1
    mean = (np.bincount(question, value)[question] - value) / others
    return leads_of(-np.abs(value - mean), -np.abs(judged - mean))


def leads_on_choices(question: np.ndarray, value: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Score by how many of the others chose the same. A choice is 1, 0 or -1."""
    own, judges = (3 * question + each.astype(int) + 1 for each in (value, judged))
    counts = np.bincount(own, minlength=3 * (question.max() + 1))
    return leads_of(counts[own] - 1, counts[judges] - (judges == own))


@dataclass(frozen=True)
class Leads:
    """The leads of the people who have enough questions. Every array is by person."""

    who: np.ndarray
    questions: np.ndarray
    #: The shares of questions on which the person alone won, and the judge alone.
    ahead: np.ndarray
    behind: np.ndarray
    #: How many independent units, such as images, the questions fall into.
    units: np.ndarray
    #: The variance of the mean lead, by a jackknife over those units.
    variance_over_units: np.ndarray

    @classmethod
    def of(cls, who: np.ndarray, lead: np.ndarray, unit: np.ndarray) -> Self:
        """All three are by answer. `who` and `unit` are numbers from 0."""
        enough = np.bincount(who)[who] >= MIN_QUESTIONS
        people, person = np.unique(who[enough], return_inverse=True)
        lead, unit, width = lead[enough], unit[enough], unit.max(initial=0) + 1
        questions = np.bincount(person)
        ahead, behind = (np.bincount(person, lead == each) / questions for each in (1, -1))
        cells, cell = np.unique(person * width + unit, return_inverse=True)
        owner = cells // width
        residuals = np.bincount(cell, lead - (ahead - behind)[person])
        shifts = ratio(residuals, questions[owner] - np.bincount(cell))
        units = np.bincount(owner)
        variance = np.bincount(owner, shifts**2) * (units - 1) / units
        return cls(people, questions, ahead, behind, units, variance)

    @property
    def judge_advantage(self) -> np.ndarray:
        """The share of questions on which the judge did at least as well as the person."""
        return 1 - self.ahead

    @property
    def person_advantage(self) -> np.ndarray:
        return 1 - self.behind

    @property
    def _mean(self) -> np.ndarray:
        return self.ahead - self.behind

    @property
    def _variance(self) -> np.ndarray:
        """The variance of the mean lead, if questions are independent."""
        return np.maximum(self.ahead + self.behind - self._mean**2, 0) / (self.questions - 1)

    def p_values(self, epsilon: float) -> np.ndarray:
        """Test whether each mean lead is below ε, by the authors' one-sided t-test."""
        return _below(self._mean - epsilon, self._variance, self.questions - 1)

    def strict_p_values(self, epsilon: float) -> np.ndarray:
        """Test the same by a score test, allowing for questions that share a unit.

        The t-test takes those as independent. It is also too sure where a person rarely leads, since leads that happen
        to be few then seem not to vary. So the variance here is the likeliest one if the mean lead were ε.
        """
        slope = (2 - self._mean) * epsilon - self.ahead - self.behind
        behind = (np.sqrt(slope**2 + 8 * self.behind * epsilon * (1 - epsilon)) - slope) / 4
        variance = (2 * behind + epsilon * (1 - epsilon)) / self.questions
        design_effect = np.fmax(ratio(self.variance_over_units, self._variance), 1)
        return _below(self._mean - epsilon, variance * design_effect, self.units - 1)


def _below(difference: np.ndarray, variance: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Give one-sided p-values. With no variance they are 0 or 1, and where there is no test they are 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(special.stdtr(freedom, difference / np.sqrt(variance)), nan=1)


def judge_wins(p_values: np.ndarray) -> np.ndarray:
    """Say against whom the judge wins, holding the false discovery rate by Benjamini and Yekutieli's rule."""
    return scipy.stats.false_discovery_control(p_values, method="by") <= LEVEL


def passes(p_values: np.ndarray) -> bool:
    return bool(judge_wins(p_values).mean() >= PASSING_RATE)
