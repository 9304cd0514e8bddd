"""Does one metric agree with people better than another? Both figures are recomputed without the same answers."""

from dataclasses import replace

import numpy as np

from analysis.stats.estimates import Estimate
from analysis.stats.resampling import Resampled
from analysis.stats.t_test import TTest, two_way_test
from captioning.core.validity import Agreement

_RESCALED = "one has fewer distinct values than the ratings, so the gap is after rescaling its τc to theirs"


def paired_difference(first: Estimate, second: Estimate) -> tuple[Estimate, float | None]:
    """Estimate `first` minus `second`, with its two-sided p-value. Both must rest on the very same answers."""
    if not (isinstance(first, Agreement) and isinstance(second, Agreement)):
        return Estimate.undefined("one of the two has no figure on the answers that they share"), None
    gap = _paired(first.resampled, second.resampled)
    test = _test(gap, first.annotators, first.images)
    difference = gap.estimate(first.n, first.of)
    if any(each.value not in (None, each.resampled.value) for each in (first, second)):
        difference = difference.noting(_RESCALED)
    if test:
        return replace(difference, ci95=test.ci95), test.p_two_sided
    if difference.value is None or np.isnan(gap.spread()[0]):
        return difference, None
    # Every image tells the same story, which is worth a sign test.
    return difference, 1.0 if abs(gap.value) < 1e-9 else 2.0 ** (1 - len(gap.questions[0]))


def _test(gap: Resampled, annotators: float, images: float) -> TTest | None:
    """Test over both, with no more degrees of freedom than their effective numbers allow by Satterthwaite's rule."""
    if (test := two_way_test(gap)) is None:
        return None
    sides = (replace(gap, questions=(), cells=()), annotators), (replace(gap, annotators={}), images)
    parts = [(part.error**4, max(number - 1, 1)) for side, number in sides if (part := two_way_test(side))]
    freedom = test.error**4 / sum(square / allowed for square, allowed in parts)
    fewest = min(allowed for _, allowed in parts)
    return replace(test, freedom=min(test.freedom, max(freedom, fewest)))


def _paired(first: Resampled, second: Resampled) -> Resampled:
    return Resampled(
        first.value - second.value,
        {who: shift - second.annotators[who] for who, shift in first.annotators.items()},
        (first.questions[0] - second.questions[0],),
        (first.cells[0] - second.cells[0],),
    )
