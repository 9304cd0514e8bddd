"""Train the network on mean ratings or on comparisons, with the settings of Minni et al."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from learning.core import labels
from learning.core.answers import SAME_IMAGE, Answers
from learning.core.devices import is_out_of_memory, mixed_precision
from learning.core.labels import Labelled, TooFewLabels
from learning.core.scorers.base import Epoch, Trained, Watcher
from learning.core.scorers.network import Inputs, Network, make_layers, outputs, scaling_of

BATCH, MOST_EPOCHS, PATIENCE, VALIDATION_SHARE, FEWEST_LABELS = 128, 200, 15, 0.2, 10


@dataclass(frozen=True)
class Settings:
    #: "ratings", "pairs" or "same-image pairs".
    learns_from: str
    dropout: float = 0.2
    narins_schedule: bool = False


NETWORKS = {
    "regression": Settings("ratings"),
    "comparative": Settings("pairs"),
    "same_image": Settings("same-image pairs"),
    "narins": Settings("ratings", dropout=0.8, narins_schedule=True),
}


def learning_rate(settings: Settings, step: int, epoch: int, plateaus: int) -> float:
    if settings.narins_schedule:
        return 1e-5 * 0.99 ** (epoch // 15)
    decayed = 1e-3 * (1e-4 + (1 - 1e-4) * (1 + math.cos(math.pi * min(step / 5000, 1))) / 2)
    return max(decayed * 0.3**plateaus, min(decayed, 1e-6))


def loss(scores: Tensor, target: Tensor) -> Tensor:
    """Compute each label's loss. `scores` has a row for each side: squared error for one, and a hinge for two."""
    if len(scores) == 1:
        return (scores[0] - target) ** 2
    return (1 - target * (scores[0] - scores[1])).relu()


def make_labels(
    settings: Settings, answers: Answers, images: np.ndarray, rng: np.random.Generator
) -> Answers:
    """Make a network's labels. For pairs, add to people's as many as there are rated items, made from the ratings."""
    means, given = labels.mean_ratings(answers), labels.preferences(answers)
    if settings.learns_from == "ratings":
        return means
    if settings.learns_from == "pairs":
        return Answers.join(given, labels.random_comparisons(means, images, len(means), rng))
    derived = labels.sample(labels.same_image_comparisons(means, images), len(means), rng)
    return Answers.join(given[given.questions.task == SAME_IMAGE], derived)


def train_network(
    settings: Settings, data: Labelled, seed: int, device: torch.device, watcher: Watcher
) -> Trained:
    rng = np.random.default_rng(seed)
    sides = labels.hold_back(data, VALIDATION_SHARE, rng)
    training, validation = (make_labels(settings, side, data.images, rng) for side in sides)
    count = len(training) + len(validation)
    rated = settings.learns_from == "ratings"
    if count < FEWEST_LABELS or not (len(training) and len(validation)):
        kind = "rated items" if rated else f"{settings.learns_from} that are not ties"
        raise TooFewLabels(f"needs at least {FEWEST_LABELS} {kind}, on several images, and has {count:,}")
    centre, unit = (training.value.mean(), training.value.std() or 1.0) if rated else (0.0, 1.0)

    def on_device(answers: Answers) -> tuple[Tensor, Tensor]:
        sides = np.stack([answers.questions.first, answers.questions.second][: 1 if rated else 2])
        target = torch.tensor((answers.value - centre) / unit, dtype=torch.float32, device=device)
        return torch.as_tensor(sides, device=device), target

    scaling = scaling_of(data.vectors)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        descent = _Descent(settings, Inputs(data.vectors, scaling, device), watcher)
        curve = descent.run(on_device(training), on_device(validation), rng)
    curve = [Epoch(*(float(value * unit**2) for value in epoch)) for epoch in curve]
    return Trained(Network.of(descent.layers, scaling, centre, unit), count, curve)


class _Descent:
    def __init__(self, settings: Settings, inputs: Inputs, watcher: Watcher) -> None:
        self.settings, self.inputs, self.watcher, self.device = settings, inputs, watcher, inputs.device
        self.layers = make_layers(inputs.width, settings.dropout).to(self.device)
        self.optimiser = torch.optim.Adam(self.layers.parameters(), fused=self.device.type != "mps")
        # Small gradients underflow in float16, which is what an older GPU mixes in.
        self.scaler = torch.amp.GradScaler("cuda", enabled=self.device.type == "cuda")
        #: How many labels go through the network at once.
        self.piece = BATCH

    def run(
        self, training: tuple[Tensor, Tensor], validation: tuple[Tensor, Tensor], rng: np.random.Generator
    ) -> list[Epoch]:
        (sides, target), curve = training, list[Epoch]()
        best, best_epoch, lowest, step, plateaus = self.layers.state_dict(), 0, math.inf, 0, 0
        for epoch in range(MOST_EPOCHS):
            total = target.new_zeros(())
            self.layers.train()
            for batch in torch.as_tensor(rng.permutation(len(target)), device=self.device).split(BATCH):
                self.watcher.step(epoch / min(best_epoch + PATIENCE + 1, MOST_EPOCHS), curve)
                self.optimiser.param_groups[0]["lr"] = learning_rate(self.settings, step, epoch, plateaus)
                total += self._step(sides[:, batch], target[batch])
                step += 1
            scores = outputs(self.layers, self.inputs, validation[0].flatten(), 4 * self.piece)
            error = float(loss(scores.view_as(validation[0]), validation[1]).mean())
            curve.append(Epoch(float(total) / len(target), error))
            if error < lowest:
                best, best_epoch, lowest = copy.deepcopy(self.layers.state_dict()), epoch, error
            elif epoch - best_epoch >= PATIENCE:
                break
            elif epoch - best_epoch == 8:
                plateaus += 1
        self.layers.load_state_dict(best)
        self.watcher.note(
            f"Stopped after {len(curve)} epochs, and kept the weights of epoch {best_epoch + 1}."
        )
        return curve

    def _step(self, sides: Tensor, target: Tensor) -> Tensor:
        """Take one step. Short of memory, the batch goes through in pieces whose gradients add up to the same."""
        while True:
            self.optimiser.zero_grad()
            try:
                pieces = zip(sides.split(self.piece, 1), target.split(self.piece), strict=True)
                total = torch.stack([self._backward(*piece, len(target)) for piece in pieces]).sum()
                break
            except RuntimeError as error:
                if not is_out_of_memory(error) or self.piece == 1:
                    raise
            self.piece //= 2
            self.watcher.note(f"The device ran out of memory. Going on with {self.piece} labels at a time.")
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return total

    def _backward(self, sides: Tensor, target: Tensor, batch: int) -> Tensor:
        with mixed_precision(self.device):
            scores = self.layers(self.inputs[sides])[..., 0]
        total = loss(scores.float(), target).sum()
        self.scaler.scale(total / batch).backward()
        return total.detach()
