from typing import TypedDict

import numpy as np
from scipy import stats


class Change(TypedDict):
    before: float
    after: float
    change: float
    ci95: list[float] | None


def paired_change(before: np.ndarray, after: np.ndarray) -> Change:
    """Compute both means, and the mean difference on the same images with Student's 95% interval."""
    change, interval = after - before, None
    if len(change) > 1:
        half = stats.t.ppf(0.975, len(change) - 1) * change.std(ddof=1) / np.sqrt(len(change))
        interval = [float(change.mean() - half), float(change.mean() + half)]
    old, new, gain = (float(each.mean()) for each in (before, after, change))
    return Change(before=old, after=new, change=gain, ci95=interval)
