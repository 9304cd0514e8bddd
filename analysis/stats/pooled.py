"""Agreement coefficients that pool every question with two answers or more, whoever gave them."""

from typing import Literal

import krippendorff
import numpy as np

from analysis.stats.estimates import chance_corrected, ratio
from analysis.stats.judgments import Judgments, summing

Level = Literal["nominal", "ordinal", "interval"]

# The krippendorff package holds questions × values² numbers at once.
_LIBRARY_CELLS = 5_000_000


def pooled_agreement(judgments: Judgments) -> dict[str, np.ndarray]:
    """Compute each coefficient, by jackknife row."""
    tally = _Tally(judgments)
    rows = [tally.coefficients(keep) for keep in judgments.jackknife.masks()]
    figures = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    levels: tuple[Level, ...] = ("nominal", "ordinal", "interval")
    for level in levels:
        if np.isfinite(figures[f"alpha_{level}"][0]) and tally.fits_the_library:
            # The value that is published comes from the field's reference package.
            figures[f"alpha_{level}"][0] = tally.library_alpha(level)
    return figures


class _Tally:
    """Counts of each value on each question. A column of `keep` says which answers to count."""

    def __init__(self, judgments: Judgments) -> None:
        self.points, self.compared = judgments.points, judgments.compared
        width = len(self.points)
        point = np.searchsorted(self.points, judgments.value)
        cells, cell = np.unique(judgments.question * width + point, return_inverse=True)
        self.question, self.point = np.divmod(cells, width)
        self.by_cell, self.by_question = summing(cell), summing(self.question, judgments.questions)
        self.by_point = summing(self.point, width)
        self.fits_the_library = judgments.questions * width**2 <= _LIBRARY_CELLS

    def library_alpha(self, level: Level) -> float:
        counts = np.zeros((self.by_question.shape[0], len(self.points)), dtype=int)
        counts[self.question, self.point] = self.by_cell.sum(1)
        alpha = krippendorff.alpha(value_counts=counts, value_domain=self.points, level_of_measurement=level)
        return float(alpha)

    def coefficients(self, keep: np.ndarray) -> dict[str, np.ndarray]:
        counts = self.by_cell @ keep
        counts *= (self.by_question @ counts >= 2)[self.question]
        sizes = self.by_question @ counts
        totals = self.by_point @ counts
        answers, others = totals.sum(0), 1 / np.maximum(sizes - 1, 1)
        differing = (sizes**2 - self.by_question @ counts**2) * others

        def alpha(position: np.ndarray) -> np.ndarray:
            """Compute Krippendorff's α with squared distances between these positions of the points."""
            position = position - np.nan_to_num(ratio((totals * position).sum(0), answers))
            placed = counts * position[self.point]
            squares = self.by_question @ (placed * position[self.point])
            within = ((sizes * squares - (self.by_question @ placed) ** 2) * others).sum(0)
            return 1 - (answers - 1) * ratio(within, answers * (totals * position**2).sum(0))

        # Fleiss' κ and Gwet's AC1 give each question the same weight, however many answered it.
        questions, each = (sizes > 0).sum(0), 1 / np.maximum(sizes, 1)
        observed = 1 - ratio((differing * each).sum(0), questions)
        shares = ratio(self.by_point @ (counts * each[self.question]), questions)
        gwet_chance = ratio((shares * (1 - shares)).sum(0), len(self.points) - 1)
        figures = {
            "observed": observed,
            "fleiss": chance_corrected(observed, (shares**2).sum(0)),
            "ac1": chance_corrected(observed, gwet_chance),
            "alpha_nominal": 1 - (answers - 1) * ratio(differing.sum(0), answers**2 - (totals**2).sum(0)),
            # The ordinal distance between two points is the gap between their mid-ranks.
            "alpha_ordinal": alpha(totals.cumsum(0) - totals / 2),
            "alpha_interval": alpha(self.points[:, None].astype(float)),
        }
        if self.compared:
            # Nominal α with every question counted both ways round.
            expected = 4 * answers**2 - ((totals + totals[::-1]) ** 2).sum(0)
            figures["alpha_order_free"] = 1 - (2 * answers - 1) * ratio(2 * differing.sum(0), expected)
        return figures
