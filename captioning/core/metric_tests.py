"""Does one metric agree with people better than another? Both figures are recomputed without the same answers."""

import numpy as np
from scipy import special

from analysis.stats.estimates import Estimate
from analysis.stats.resampling import Resampled
from captioning.core.validity import Agreement


def paired_difference(first: Estimate, second: Estimate) -> tuple[Estimate, float | None]:
    """Estimate `first` minus `second`, with its two-sided p-value. Both must rest on the very same answers."""
    if not (isinstance(first, Agreement) and isinstance(second, Agreement)):
        return Estimate.undefined("one of the two has no figure on the answers that they share"), None
    gap = _paired(first.resampled, second.resampled)
    difference = gap.estimate(first.n, first.of)
    if any(each.value not in (None, each.resampled.value) for each in (first, second)):
        difference = difference.noting(
            "one has fewer distinct values than the ratings, so the gap is after rescaling its τc to theirs"
        )
    error, freedom = gap.spread()
    if difference.value is None or np.isnan(error):
        return difference, None
    if error == 0:
        # Every image tells the same story, which is worth a sign test.
        return difference, 1.0 if abs(gap.value) < 1e-9 else 2.0 ** (1 - len(gap.questions[0]))
    return difference, float(2 * special.stdtr(freedom, -abs(gap.value) / error))


def _paired(first: Resampled, second: Resampled) -> Resampled:
    return Resampled(
        first.value - second.value,
        {who: shift - second.annotators[who] for who, shift in first.annotators.items()},
        (first.questions[0] - second.questions[0],),
        (first.cells[0] - second.cells[0],),
    )
