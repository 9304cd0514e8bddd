"""What an answer to a question is expected to teach."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from learning.core.answers import RATING, Questions
from learning.core.likelihood import Belief
from learning.core.ranker import Fit, answer_probability

_GRID = 64


def importance(fit: Fit) -> Tensor:
    """How much an error in each score costs: the square of how many items it would wrongly pass."""
    scores = fit.posterior.scores
    grid = torch.linspace(
        float(scores.mean.min()) - 1e-3, float(scores.mean.max()) + 1e-3, _GRID, device=scores.mean.device
    )
    nearness = (-0.5 * (grid - scores.mean[:, None]) ** 2 / scores.variance[:, None]).softmax(1)
    crowding = nearness @ nearness.mean(0)
    return (crowding / crowding.mean()) ** 2


@dataclass(frozen=True)
class Appraiser:
    """Values a question by how much it should cut the importance-weighted variance of all the scores."""

    fit: Fit
    scores: Belief
    own: Tensor
    #: A row for each item. Its square length is what that item teaches about the others, through the weights.
    spill: Tensor

    @classmethod
    def of(cls, fit: Fit, pending: Questions) -> "Appraiser":
        """`pending` questions have been dealt, so what they will teach is counted as known."""
        posterior, weight = fit.posterior, importance(fit)
        reach = (fit.features.matrix @ posterior.weight_root) * posterior.leaning[:, None]
        worth = reach.T @ (reach * weight[:, None])
        root = torch.linalg.cholesky(worth + torch.diag(1e-4 * worth.diag() + 1e-8))
        appraiser = cls(fit, posterior.scores, weight, reach @ root)
        precision = 1 / posterior.scores.variance
        for task in np.unique(pending.task):
            items, chance, slope = appraiser._outcomes(pending[pending.task == task])
            precision = precision.index_add(0, items.flatten(), (chance * slope**2).sum(1).flatten())
        still_open = 1 / (precision * posterior.scores.variance)
        scores = Belief(posterior.scores.mean, 1 / precision)
        return cls(fit, scores, weight, appraiser.spill * still_open[:, None])

    def gains(self, questions: Questions) -> np.ndarray:
        """`questions` are all of one task."""
        items, chance, slope = self._outcomes(questions)
        reach = self.own * self.scores.variance**2 + self.spill.square().sum(1)
        gain = ((chance * slope**2).sum(1) * reach[items]).sum(0)
        if len(items) == 2:
            overlap = (self.spill[items[0]] * self.spill[items[1]]).sum(1)
            gain += 2 * (chance * slope[0] * slope[1]).sum(0) * overlap
        return gain.cpu().numpy()

    def _outcomes(self, questions: Questions) -> tuple[Tensor, Tensor, Tensor]:
        """Items by side; each outcome's chance; and its log's slope in each side's score."""
        task, crowd, device = int(questions.task[0]), self.fit.crowd, self.own.device
        sides = [questions.first] if task == RATING else [questions.first, questions.second]
        outcomes = range(crowd.steps) if task == RATING else (1, 0, -1) if self.fit.ties else (1, -1)
        items = torch.as_tensor(np.stack(sides), device=device)
        outcome = torch.tensor(outcomes, device=device).repeat_interleave(len(questions))
        known = self.scores[items.repeat(1, len(outcomes))]
        mean = known.mean.requires_grad_()
        chance = answer_probability(
            task, outcome, Belief(mean, known.variance), crowd.habits(task), self.fit.ties
        )
        (slope,) = torch.autograd.grad(chance.log().sum(), mean)
        return items, chance.detach().view(len(outcomes), -1), slope.view(len(items), len(outcomes), -1)
