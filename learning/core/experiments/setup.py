"""What the experiments share: splits, the untrained encoder's rows, and training one recipe on one side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from learning.core.answers import Answers
from learning.core.labels import Labelled, TooFewLabels
from learning.core.measures import HeldOut
from learning.core.scorers.base import Watcher
from learning.core.scorers.training import train
from learning.core.vectors import ItemVectors
from learning.results import Row

COSINE, CENTRED_COSINE = UNTRAINED = ("cosine", "centred_cosine")
NO_COSINE = "needs image and caption vectors in one space"
FOLDS = 5


@dataclass
class Setup:
    """Every item has vectors. Recipes learn from `data.answers`, and are tested against `evidence`."""

    data: Labelled
    evidence: Answers
    #: Each item's fold, or "" for one that is never tested. With no folds at all, they are drawn.
    folds: np.ndarray
    recipes: Sequence[str]
    runs: int = 5
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    progress: Callable[[float, str], None] = lambda fraction, message: None
    #: Why a row has no figures, by its name.
    failures: dict[str, str] = field(default_factory=dict)

    def draw_folds(self) -> np.ndarray:
        """Draw each item's fold. Groups that can be tested on go first, so that each fold gets its share of them."""
        groups, rng = self.data.groups, np.random.default_rng(self.seed)
        tested = np.bincount(groups, self.evidence.per_item(len(groups))) > 0
        order = np.lexsort((rng.random(len(tested)), ~tested))
        return (np.argsort(order) % FOLDS)[groups]

    def training_side(self, test: np.ndarray) -> np.ndarray:
        """Mark the items that share no group with `test`. A fold column may spread an image over several folds."""
        return ~np.isin(self.data.groups, self.data.groups[test])

    def held_out(self, test: np.ndarray) -> HeldOut:
        return HeldOut(self.evidence, self.data.images).within(test)

    def first_fold(self) -> tuple[Labelled, np.ndarray, HeldOut]:
        """Set one drawn fold aside. Return the rest, a mark on each of its items, and the answers on those."""
        test = self.draw_folds() == 0
        return self.data.take(np.flatnonzero(~test)), test, self.held_out(test)

    def row(self, name: str) -> Row:
        return Row(name=name, trained=name not in UNTRAINED, reason=self.failures.get(name, ""))

    def scores(
        self, row: str, training: Labelled, test: np.ndarray, seed: int, done: float, recipe: str = ""
    ) -> np.ndarray | None:
        """Train, and score the items marked in `test`. If that fails, return None and put the reason in `failures`."""
        recipe = recipe or row
        scores, vectors = np.zeros(len(test)), self.data.vectors.take(np.flatnonzero(test))
        watcher = Watcher(lambda *_: self.progress(done, f"Training {recipe}"))
        watcher.step(0, [])
        try:
            if recipe in UNTRAINED:
                scores[test] = untrained_scores(recipe, training.vectors, vectors)
            else:
                scorer = train(recipe, training, seed, self.device, watcher).scorer
                scores[test] = scorer.score(vectors, self.device) if vectors.count else 0
        except TooFewLabels as reason:
            self.failures[row] = str(reason)
            return None
        return scores


def untrained_scores(name: str, training: ItemVectors, test: ItemVectors) -> np.ndarray:
    if not test.shared_space:
        raise TooFewLabels(NO_COSINE)
    sides = []
    for part in ("image", "caption"):
        matrix = _unit(test.parts[part].vectors)
        if name == CENTRED_COSINE and training.count:
            matrix = _unit(matrix - _unit(training.parts[part].vectors).mean(0))
        sides.append(matrix[test.parts[part].rows])
    return np.einsum("ij,ij->i", *sides).astype(np.float64)


def _unit(matrix: np.ndarray) -> np.ndarray:
    matrix = matrix.astype(np.float32)
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-6)
