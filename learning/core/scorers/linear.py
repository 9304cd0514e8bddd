"""The ranker as a scorer: its weights, without any item's own offset."""

import numpy as np
import torch

from learning.core.features import make_features
from learning.core.labels import Labelled
from learning.core.ranker import Fit, fit_ranker
from learning.core.scorers.base import Scorer, Trained
from learning.core.vectors import ItemVectors


class Linear(Scorer):
    kind = "linear"

    @classmethod
    def of(cls, fit: Fit) -> "Linear":
        arrays = {name: getattr(fit.posterior, name).cpu().numpy() for name in ("weights", "weight_root")}
        arrays["offset_variance"] = np.array(fit.offset_variance)
        return cls(arrays | {f"features.{name}": array for name, array in fit.features.recipe.items()})

    def score(self, vectors: ItemVectors, device: torch.device) -> np.ndarray:
        if not len(self.arrays["weights"]):
            return np.zeros(vectors.count)
        matrix = make_features(vectors, device, self.under("features.")).matrix
        return matrix.cpu().numpy().astype(np.float64) @ self.arrays["weights"]


def train_linear(data: Labelled, device: torch.device) -> Trained:
    fit = fit_ranker(make_features(data.vectors, device), data.answers, scale=data.scale, ties=data.ties)
    return Trained(Linear.of(fit), len(data.answers))
