"""How large a study must be. The effect is the smallest of interest, never the one observed."""

import bisect
import math

from scipy import stats

from analysis.stats.estimates import LEVEL

POWER = 0.8
_MOST = 10_000_000


def annotators_for_t_test(effect: float, sd: float, *, groups: int = 1) -> int:
    """In all, for a two-sided test of paired differences (one group) or of two equal groups."""

    def enough(size: int) -> bool:
        freedom, shift = groups * (size - 1), effect / sd * math.sqrt(size / groups)
        critical = stats.t.isf(LEVEL / 2, freedom)
        return bool(shift > 50 or stats.nct.sf(critical, freedom, shift) >= POWER)

    return groups * (2 + bisect.bisect_left(range(2, _MOST), True, key=enough))


def growth_needed(effect: float, error: float) -> float:
    """The factor by which a sample must grow for its standard error to be small enough."""
    return float((stats.norm.isf(LEVEL / 2) + stats.norm.ppf(POWER)) * error / effect) ** 2
