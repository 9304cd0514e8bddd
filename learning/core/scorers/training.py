import torch

from learning.core.labels import Labelled, TooFewLabels
from learning.core.scorers.base import Trained, Watcher
from learning.core.scorers.descent import NETWORKS, train_network
from learning.core.scorers.kernel import train_kernel
from learning.core.scorers.linear import train_linear
from learning.recipes import RANKER


def train(
    recipe: str, data: Labelled, seed: int, device: torch.device, watcher: Watcher | None = None
) -> Trained:
    """Train a recipe, or raise `TooFewLabels`. The same data, seed and device give the same scorer."""
    data, watcher = data.with_vectors(), watcher or Watcher()
    if not len(data.images):
        raise TooFewLabels("has no items with vectors to learn from")
    if recipe == RANKER:
        return train_linear(data, device)
    if recipe in NETWORKS:
        return train_network(NETWORKS[recipe], data, seed, device, watcher)
    return train_kernel(data, seed, device, watcher)
