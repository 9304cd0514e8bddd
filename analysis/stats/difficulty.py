"""Make ratings and comparisons equally hard, by the gap in truth between the two items."""

import numpy as np

STRATA = 8


def matching_weights(compared_gaps: np.ndarray, rated_gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weight the comparisons and the pairs of rated items so that their gaps are alike.

    Gaps are cut into bands of equal width, with a band of its own for no gap. Rated pairs are weighted to the
    comparisons' share of each band. A band that either side lacks, or an unknown gap, gets no weight.
    """
    gaps = np.abs(np.concatenate([compared_gaps, rated_gaps]))
    known = np.isfinite(gaps)
    widest = max(gaps[known].max(initial=0), 1e-9)
    band = np.where(known, np.ceil(np.round(gaps / widest * STRATA, 6)), STRATA + 1).astype(int)
    compared, rated = np.split(band, [len(compared_gaps)])
    wanted, found = (np.bincount(each, minlength=STRATA + 2) for each in (compared, rated))
    shared = (wanted > 0) & (found > 0) & (np.arange(STRATA + 2) <= STRATA)
    return shared[compared].astype(float), (shared * wanted / np.maximum(found, 1))[rated]
