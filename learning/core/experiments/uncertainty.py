"""Figures over repeated runs on one test set, and how far they could move."""

import numpy as np
from scipy import stats

from learning.core.measures import HeldOut, defined
from learning.recipes import ACCURACIES
from learning.results import Figure, FigureName, TTest

PARTS, FEWEST_PARTS = 20, 5


class ImageJackknife:
    """Runs differ only in training's randomness. A jackknife over the test images adds the test set's."""

    def __init__(self, held_out: HeldOut, seed: int) -> None:
        images = held_out.images
        tested = np.unique(images[held_out.answers.per_item(len(images)) > 0])
        parts = np.array_split(np.random.default_rng(seed).permutation(tested), min(PARTS, len(tested)) or 1)
        self.held_outs = [held_out, *(held_out.within(~np.isin(images, part)) for part in parts)]

    def table(self, figure: FigureName, runs: list[np.ndarray]) -> np.ndarray:
        """Make a row for each run: its figure, and then the same with each part of the test images left out."""
        return np.array([[each.figure(figure, scores) for each in self.held_outs] for scores in runs])


def summary(table: np.ndarray, lowest: float = -np.inf, highest: float = np.inf) -> Figure:
    """Sum up an `ImageJackknife.table`, or the difference of two, with an interval that stays within bounds."""
    runs, without = table[:, 0], table[:, 1:].mean(0)
    sd = runs.std(ddof=1) if len(runs) > 1 else np.nan
    terms = [((len(without) - 1) * without.var(), len(without) - 1)]
    if len(runs) > 1:
        terms.append((sd**2 / len(runs), len(runs) - 1))
    variance, interval = sum(each for each, _ in terms), None
    if len(without) >= FEWEST_PARTS and variance > 1e-20:
        freedom = variance**2 / sum(each**2 / degrees for each, degrees in terms)  # Welch and Satterthwaite
        margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
        interval = (float(max(runs.mean() - margin, lowest)), float(min(runs.mean() + margin, highest)))
    return {"value": defined(runs.mean()), "sd": defined(sd), "ci95": interval, "runs": [*map(defined, runs)]}


def bounded_summary(table: np.ndarray, figure: FigureName) -> Figure:
    return summary(table, 0 if figure in ACCURACIES else -1, 1)


def student(first: np.ndarray, second: np.ndarray) -> TTest:
    """Compute Student's t and Cohen's d for two equally long series of runs; one-sample, if one never varies."""
    count = len(first)
    variances = [each.var(ddof=1) for each in (first, second) if np.ptp(each) > 0]
    if not variances or np.isnan([first, second]).any():
        return {"t": None, "p": None, "cohens_d": None}
    d = float((first.mean() - second.mean()) / np.sqrt(np.mean(variances)))
    t = d * float(np.sqrt(count / len(variances)))
    return {"t": t, "p": float(2 * stats.t.sf(abs(t), len(variances) * (count - 1))), "cohens_d": d}
