"""Each metric's agreement with people, and the tests of one metric against another."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.scaling import holm
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE
from captioning.core import validity
from captioning.core.metric_tests import paired_difference
from captioning.metrics.inputs import Answers, Metric, MetricInputs
from captioning.metrics.stored import MetricTest


class Agreements:
    """Computes each figure once for each metric and set of items."""

    def __init__(self, inputs: MetricInputs, answers: Answers) -> None:
        images, ratings = inputs.images, answers[RATING]
        # The empty name sorts first, and becomes -1.
        systems = np.unique(["", *inputs.systems], return_inverse=True)[1][1:] - 1
        self.figures: dict[str, Callable[[np.ndarray], Estimate]] = {
            "tau_c_flat": lambda x: validity.flat_tau_c(x, ratings, images),
            "same_image_accuracy": lambda x: validity.pair_accuracy(x, answers[SAME_IMAGE], images),
            "cross_pair_accuracy": lambda x: validity.pair_accuracy(x, answers[CROSS_PAIR], images),
            "system_pearson_ratings": lambda x: validity.system_pearson(x, ratings, images, systems),
            "system_pearson_comparisons": lambda x: validity.system_pearson(
                x, answers["pairs"], images, systems
            ),
        }
        self._known: dict[tuple[str, str, bytes], Estimate] = {}

    def of(self, figure: str, metric: Metric, beside: Metric | None = None) -> Estimate:
        """Estimate the figure, on the items that `beside` has too. Higher is better for every metric."""
        shared = np.isfinite(metric.values) & np.isfinite((beside or metric).values)
        key = figure, metric.name, np.packbits(shared).tobytes()
        if key not in self._known:
            merit = -metric.values if metric.lower_is_better else metric.values
            self._known[key] = self.figures[figure](np.where(shared, merit, np.nan))
        return self._known[key]

    def tests(self, figure: str, metrics: list[Metric]) -> list[MetricTest]:
        """Test every pair of metrics that have the figure. Holm's correction is over all the pairs with a p-value."""
        defined = [metric for metric in metrics if self.of(figure, metric).value is not None]
        tests = [self._test(figure, *pair) for pair in combinations(defined, 2)]
        tested = [test for test in tests if test.p is not None]
        for test, adjusted in zip(tested, holm(np.array([test.p for test in tested])).tolist(), strict=True):
            test.p_holm, test.significant = adjusted, adjusted < LEVEL
        return tests

    def _test(self, figure: str, first: Metric, second: Metric) -> MetricTest:
        figures = self.of(figure, first, second), self.of(figure, second, first)
        difference, p = paired_difference(*figures)
        if (difference.value or 0) < 0:
            first, second = second, first
            difference, p = paired_difference(*reversed(figures))
        return MetricTest(first=first.name, second=second.name, difference=difference, p=p)
