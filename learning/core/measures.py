"""How well scores agree with people on items that the scorer never saw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from learning.core import labels
from learning.core.answers import RATING, SAME_IMAGE, Answers
from learning.core.evaluation import credits

FIGURES = ("pearson", "spearman", "tau_c", "tau_c_flat", "same_image_accuracy", "comparison_accuracy")


@dataclass(frozen=True)
class HeldOut:
    answers: Answers
    images: np.ndarray

    def within(self, items: np.ndarray) -> "HeldOut":
        """Only the answers whose items are all marked in `items`."""
        questions = self.answers.questions
        inside = items[questions.first] & (items[questions.second] | (questions.second < 0))
        return HeldOut(self.answers[inside], self.images)

    @cached_property
    def cases(self) -> dict[str, Answers]:
        """What each figure is worked out on."""
        means, given = labels.mean_ratings(self.answers), labels.preferences(self.answers)
        derived = labels.same_image_comparisons(means, self.images)
        return {
            **dict.fromkeys(("pearson", "spearman", "tau_c"), means),
            "tau_c_flat": self.answers[self.answers.questions.task == RATING],
            "same_image_accuracy": Answers.join(derived, given[given.questions.task == SAME_IMAGE]),
            "comparison_accuracy": given,
        }

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(cases) for name, cases in self.cases.items()}

    @property
    def lead(self) -> str:
        """The figure that has the more to go on."""
        return (
            "tau_c" if self.sizes["tau_c"] * 3 > self.sizes["comparison_accuracy"] else "comparison_accuracy"
        )

    def figure(self, name: str, scores: np.ndarray) -> float:
        """NaN where it is undefined."""
        cases = self.cases[name]
        if name.endswith("accuracy"):
            return float(credits(scores, cases)[0].mean()) if len(cases) else np.nan
        given, scored = cases.value, scores[cases.questions.first]
        if len(np.unique(cases.questions.first)) < 3 or not (np.ptp(given) and np.ptp(scored)):
            return np.nan
        if name.startswith("tau_c"):
            return float(stats.kendalltau(scored, given, variant="c", method="asymptotic").statistic)
        if name == "spearman":
            given, scored = stats.rankdata(given), stats.rankdata(scored)
        return float(np.corrcoef(scored, given)[0, 1])

    def figures(self, scores: np.ndarray) -> dict[str, float | None]:
        return {name: defined(self.figure(name, scores)) for name in FIGURES}


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
