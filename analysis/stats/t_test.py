"""Test a resampled difference against zero."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.stats.estimates import critical_t
from analysis.stats.resampling import Resampled


@dataclass(frozen=True)
class TTest:
    value: float
    error: float
    freedom: float

    @property
    def reach(self) -> float:
        """Half the width of the 95% interval."""
        return critical_t(self.freedom) * self.error

    @property
    def ci95(self) -> tuple[float, float]:
        return self.value - self.reach, self.value + self.reach

    @property
    def p_two_sided(self) -> float:
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / self.error))


@dataclass(frozen=True)
class Variances:
    """A difference's variance, in the parts that fall with more annotators, more questions and more answers."""

    annotators: float
    questions: float
    answers: float

    @classmethod
    def of(cls, difference: Resampled, annotators: float) -> "Variances":
        """Split the jackknife's variances. A small part may come out below zero."""
        by_annotators, by_questions, by_cells = (
            float(np.nan_to_num(each.spread()[0])) ** 2
            for each in (
                replace(difference, questions=(), cells=()),
                replace(difference, annotators={}),
                replace(difference, annotators={}, questions=difference.cells),
            )
        )
        # The cells' variance holds the answers' part, and one annotator's share of the questions' part.
        one_share = (by_questions - by_cells) / max(annotators - 1, 1)
        answers = max(by_cells - max(one_share, 0), 0)
        return cls(by_annotators - answers, by_questions - answers, answers)


def two_way_test(difference: Resampled) -> TTest | None:
    """Test over annotators and questions. Returns None if the difference has no value or does not vary."""
    test = TTest(difference.value, *difference.spread())
    return test if np.isfinite(test.value) and test.error > 0 else None


def cautious_test(difference: Resampled, annotators: float) -> TTest | None:
    """Test as `two_way_test`, for a difference that may vary much between few annotators.

    `annotators` is their effective number. Their share of the variance keeps their degrees of freedom. Since that
    share is often estimated as nothing, the interval is also never narrower than one over annotators alone.
    """
    if (both := two_way_test(difference)) is None:
        return None
    by_annotators = two_way_test(replace(difference, questions=(), cells=()))
    by_questions = two_way_test(replace(difference, annotators={}))
    if by_annotators is None:
        return both
    by_annotators = replace(by_annotators, freedom=max(annotators - 1, 1))
    if by_questions is None:
        return by_annotators
    variance = by_questions.error**2 + max(Variances.of(difference, annotators).annotators, 0)
    freedom = mixed_freedom(by_questions.error**2 / variance, by_questions.freedom, by_annotators.freedom)
    return max(TTest(both.value, variance**0.5, freedom), by_annotators, key=lambda test: test.reach)


def mixed_freedom(questions_share: float, questions_freedom: float, annotators_freedom: float) -> float:
    """Average two degrees of freedom harmonically, by their shares of the variance."""
    return 1 / (questions_share / questions_freedom + (1 - questions_share) / annotators_freedom)
