"""Fit scores to answers by expectation propagation.

Each answer keeps a Gaussian message to each of its items. A sweep takes that message out of the item's
belief, asks the likelihood what the answer then implies, and writes the difference back. The same slopes
improve the crowd's habits, and the prior learns its variances in between.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers
from learning.core.crowd import Crowd, Slopes
from learning.core.features import Features
from learning.core.intervals import Messages, added_variance
from learning.core.levels import Levels
from learning.core.likelihood import MAX_STEPS, Belief, Habits, comparison_probability, rating_probability
from learning.core.prior import Posterior, Prior

SWEEPS, DAMPING = 16, 0.6
# Where each item has many answers, the items hold one another in place and move more slowly.
DENSE_SWEEPS, DENSE_ANSWERS_AN_ITEM, DENSE_MOST_ANSWERS = 64, 6, 50_000
# The first messages are too rough to learn variances from, and a poor fit would be put down to careless people.
SETTLING = 4
_CHUNK = 32_768


@dataclass(frozen=True)
class Fit:
    features: Features
    posterior: Posterior
    crowd: Crowd
    offset_variance: float
    ties: bool
    #: What the posterior leaves out of each score's variance: see `levels` and `intervals`.
    unseen_variance: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """In units of the noise in one annotator's view of one item."""
        return _array(self.posterior.scores.mean)

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.posterior.scores.variance.cpu().numpy() + self.unseen_variance)


def answer_probability(task: int, outcome: Tensor, items: Belief, habits: Habits, ties: bool) -> Tensor:
    """Compute the chance of each outcome. `items` has a row for each side of the question."""
    sides = [Belief(mean, variance) for mean, variance in zip(items.mean, items.variance, strict=True)]
    if task == RATING:
        return rating_probability(outcome, sides[0], habits)
    return comparison_probability(outcome, sides[0], sides[1], habits, ties)


def fit_ranker(
    features: Features, answers: Answers, *, scale: tuple[int, int] = (1, 5), ties: bool = True
) -> Fit:
    """Fit the scores, on the device that `features` is on. The same input gives the same fit."""
    matrix, task = features.matrix, answers.questions.task
    steps = min(scale[1] - scale[0] + 1, MAX_STEPS)
    rated = task == RATING
    ties = ties or bool((answers.value[~rated] == 0).any())
    point = (steps - 1) / (scale[1] - scale[0])
    outcome = np.where(rated, (answers.value - scale[0]) * point, answers.value)
    blocks = [
        _Block(kind, answers[chunk], outcome[chunk], point, matrix)
        for kind in (RATING, CROSS_PAIR, SAME_IMAGE)
        for rows in [np.flatnonzero(task == kind)]
        for chunk in (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))
    ]
    shares = (np.bincount(task, minlength=3) + 1e-6) / (len(task) + 3e-6)
    crowd = Crowd.prior(steps, int(answers.annotator.max(initial=-1)) + 1, matrix.new_tensor(shares))
    prior, levels = Prior(features), Levels(answers.questions, len(matrix), matrix.device)
    posterior = prior.combine(*matrix.new_zeros(2, len(matrix)))
    dense = DENSE_ANSWERS_AN_ITEM * len(matrix) < len(answers) <= DENSE_MOST_ANSWERS
    sweeps = DENSE_SWEEPS if dense else SWEEPS
    # By task: each item's messages, summed.
    messages = matrix.new_zeros(3, 2, len(matrix))
    for sweep in range(sweeps if blocks else 0):
        # Shorter steps at the end settle whatever is swinging.
        rate = DAMPING if sweep < sweeps - 3 else DAMPING / 2
        slopes = Slopes(crowd)
        messages.zero_()
        for block in blocks:
            block.update(posterior.scores, crowd, ties, slopes, rate)
            messages[block.task].index_add_(1, block.items.flatten(), block.messages.flatten(1))
        crowd.improve(slopes, rate, settled=sweep >= SETTLING)
        if sweep >= SETTLING:
            prior.improve(posterior, levels.variance(messages[:, 0], prior.offset_variance))
        posterior = prior.combine(*messages.sum(0))
    unseen = _array(levels.variance(messages[:, 0], prior.offset_variance))
    if blocks:
        by_item = (posterior.scores.mean, posterior.scores.variance, posterior.leaning)
        unseen += added_variance(_messages(blocks), *map(_array, by_item))
    return Fit(features, posterior, crowd, float(prior.offset_variance), ties, unseen)


class _Block:
    """Answers to one task, and their messages."""

    def __init__(self, task: int, answers: Answers, outcome: np.ndarray, point: float, like: Tensor) -> None:
        sides = [answers.questions.first, answers.questions.second][: 1 if task == RATING else 2]
        self.task, self.point = task, point
        self.items = torch.as_tensor(np.stack(sides), device=like.device)
        self.outcome = like.new_tensor(outcome)
        self.annotator = torch.as_tensor(answers.annotator, device=like.device)
        #: Precision and precision × mean, by side and answer.
        self.messages = like.new_zeros(2, *self.items.shape)

    def update(self, scores: Belief, crowd: Crowd, ties: bool, slopes: Slopes, rate: float) -> None:
        known = scores[self.items]
        variance = 1 / (1 / known.variance - self.messages[0]).clamp(min=1e-3)
        mean = variance * (known.mean / known.variance - self.messages[1])
        # A copy of the crowd's values for each answer makes one backward pass give every answer's slopes.
        shared = crowd.shared[:, None].expand(-1, len(self.outcome))
        personal = crowd.personal[:, self.annotator]
        inputs = [each.detach().requires_grad_() for each in (mean, variance, shared, personal)]
        habits = replace(crowd.habits(self.task, *inputs[2:]), point=self.point)
        chance = answer_probability(self.task, self.outcome, Belief(*inputs[:2]), habits, ties)
        by_mean, by_variance, *by_crowd = torch.autograd.grad(chance.log().sum(), inputs)
        slopes.add(by_crowd[0], by_crowd[1], self.annotator)

        # A surprising answer would widen the belief. Its message moves the mean and leaves the variance.
        narrowing = (by_mean**2 - 2 * by_variance).clamp(min=0)
        gain = 1 / (1 - variance * narrowing).clamp(min=1e-2)
        self.messages.lerp_(torch.stack([narrowing * gain, (by_mean + mean * narrowing) * gain]), rate)


def _messages(blocks: list[_Block]) -> Messages:
    item = torch.cat([block.items.flatten() for block in blocks])
    annotator = torch.cat([block.annotator.repeat(len(block.items)) for block in blocks])
    precision, pull = _array(torch.cat([block.messages.flatten(1) for block in blocks], dim=1))
    return Messages(item.cpu().numpy(), annotator.cpu().numpy(), precision, pull)


def _array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy().astype(np.float64)
