"""Figures over repeated runs on one test set, and how far they could move."""

from typing import Any

import numpy as np
from scipy import stats

from learning.core.measures import HeldOut, defined

PARTS, FEWEST_PARTS = 20, 5


class ImageJackknife:
    """Runs differ only in training's randomness. A jackknife over the test images adds the test set's."""

    def __init__(self, held_out: HeldOut, seed: int) -> None:
        images = held_out.images
        tested = np.unique(images[held_out.answers.per_item(len(images)) > 0])
        parts = np.array_split(np.random.default_rng(seed).permutation(tested), min(PARTS, len(tested)) or 1)
        self.held_outs = [held_out, *(held_out.within(~np.isin(images, part)) for part in parts)]

    def table(self, figure: str, runs: list[np.ndarray]) -> np.ndarray:
        """A row for each run: its figure, and then the same with each part of the test images left out."""
        return np.array([[each.figure(figure, scores) for each in self.held_outs] for scores in runs])


def summary(table: np.ndarray) -> dict[str, Any]:
    """Of a `ImageJackknife.table`, or of the difference of two."""
    runs, without = table[:, 0], table[:, 1:].mean(0)
    sd = runs.std(ddof=1) if len(runs) > 1 else np.nan
    terms = [((len(without) - 1) * without.var(), len(without) - 1)]
    terms += [(sd**2 / len(runs), len(runs) - 1)] if len(runs) > 1 else []
    variance, interval = sum(each for each, _ in terms), None
    if len(without) >= FEWEST_PARTS and variance > 1e-20:
        freedom = variance**2 / sum(each**2 / degrees for each, degrees in terms)  # Welch and Satterthwaite
        margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
        interval = [float(runs.mean() - margin), float(runs.mean() + margin)]
    return {"value": defined(runs.mean()), "sd": defined(sd), "ci95": interval, "runs": [*map(defined, runs)]}


def bounded(figure: dict[str, Any], name: str) -> dict[str, Any]:
    lowest = 0.0 if name.endswith("accuracy") else -1.0
    return figure | {"ci95": figure["ci95"] and np.clip(figure["ci95"], lowest, 1).tolist()}


def student(first: np.ndarray, second: np.ndarray) -> dict[str, float | None]:
    """Student's t and Cohen's d for two equally long series of runs; one-sample, if one series never varies."""
    count = len(first)
    variances = [each.var(ddof=1) for each in (first, second) if np.ptp(each) > 0]
    if not variances or np.isnan([first, second]).any():
        return {"t": None, "p": None, "cohens_d": None}
    d = float((first.mean() - second.mean()) / np.sqrt(np.mean(variances)))
    t = d * float(np.sqrt(count / len(variances)))
    return {"t": t, "p": float(2 * stats.t.sf(abs(t), len(variances) * (count - 1))), "cohens_d": d}
