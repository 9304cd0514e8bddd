"""How well scores agree with people on items that the scorer never saw."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy import stats

from learning.core import labels
from learning.core.answers import RATING, SAME_IMAGE, Answers
from learning.core.evaluation import credits
from learning.recipes import ACCURACIES, FIGURE_NAMES
from learning.results import ByFigure, FigureName


@dataclass(frozen=True)
class HeldOut:
    """The answers that scores are tested against."""

    answers: Answers
    images: np.ndarray

    def within(self, items: np.ndarray) -> "HeldOut":
        """Keep only the answers whose items are all marked in `items`."""
        questions = self.answers.questions
        inside = items[questions.first] & (items[questions.second] | (questions.second < 0))
        return HeldOut(self.answers[inside], self.images)

    @cached_property
    def _means(self) -> Answers:
        return labels.mean_ratings(self.answers)

    @cached_property
    def _same_image(self) -> Answers:
        given = labels.preferences(self.answers)
        derived = labels.same_image_comparisons(self._means, self.images)
        return Answers.join(derived, given[given.questions.task == SAME_IMAGE])

    def _cases(self, name: FigureName) -> Answers:
        """Pick the answers that a figure is worked out on."""
        if name in ACCURACIES:
            return self._same_image if name == "same_image_accuracy" else labels.preferences(self.answers)
        return self.answers[self.answers.questions.task == RATING] if name == "tau_c_flat" else self._means

    @cached_property
    def sizes(self) -> dict[FigureName, int]:
        return {name: len(self._cases(name)) for name in FIGURE_NAMES}

    @property
    def lead(self) -> FigureName:
        """The figure that has the more to go on."""
        mostly_rated = self.sizes["tau_c"] * 3 > self.sizes["comparison_accuracy"]
        return "tau_c" if mostly_rated else "comparison_accuracy"

    def figure(self, name: FigureName, scores: np.ndarray) -> float:
        """Compute one figure, or NaN where it is undefined."""
        cases = self._cases(name)
        if name in ACCURACIES:
            return float(credits(scores, cases)[0].mean()) if len(cases) else np.nan
        given, scored = cases.value, scores[cases.questions.first]
        if len(np.unique(cases.questions.first)) < 3 or not (np.ptp(given) and np.ptp(scored)):
            return np.nan
        if name in ("tau_c", "tau_c_flat"):
            return float(stats.kendalltau(scored, given, variant="c", method="asymptotic").statistic)
        if name == "spearman":
            given, scored = stats.rankdata(given), stats.rankdata(scored)
        return float(np.corrcoef(scored, given)[0, 1])

    def figures(self, scores: np.ndarray) -> ByFigure[float | None]:
        return cast(ByFigure, {name: defined(self.figure(name, scores)) for name in FIGURE_NAMES})


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
