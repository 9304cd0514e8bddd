"""What the ranker learns about the people who answer: the values that `likelihood.Habits` takes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from learning.core.answers import RATING
from learning.core.likelihood import Habits

# The rows of `Crowd.shared`. All are unbounded: logarithms, logits, and the middle of the scale.
NOISE, MARGIN, COARSE, LAPSE, MIDDLE, WIDTHS = 0, 3, 4, 5, 6, 7
# The rows of `Crowd.personal`, which are departures from the shared values.
BIAS, CARELESSNESS = 0, 1
_CARELESSNESS_SD = 2.0
# What is believed of the biases' sd before any answer, and how many annotators' worth of belief that is.
_BIAS_SD, _BIAS_PRIOR_COUNT = 0.25, 2.0
_LONGEST_STEP = 0.5


@dataclass
class Crowd:
    shared: Tensor
    personal: Tensor
    #: Each task's share of the answers. Noise is relative to their average, which fixes the unit of a score.
    task_shares: Tensor
    bias_variance: float = _BIAS_SD**2

    @classmethod
    def prior(cls, steps: int, annotators: int, task_shares: Tensor) -> "Crowd":
        mean, _ = _shared_prior(steps, task_shares)
        return cls(mean, task_shares.new_zeros(2, annotators), task_shares)

    @property
    def steps(self) -> int:
        return len(self.shared) - WIDTHS + 2

    def habits(self, task: int, shared: Tensor | None = None, personal: Tensor | None = None) -> Habits:
        """Return a typical annotator's habits; or, given a column of values for each answer, each answer's."""
        shared = self.shared[:, None] if shared is None else shared
        personal = shared.new_zeros(2, 1) if personal is None else personal
        offsets = torch.cat([torch.zeros_like(shared[:1]), shared[WIDTHS:].exp().cumsum(0)])
        return Habits(
            cuts=shared[MIDDLE] + offsets - offsets.mean(0),
            noise=(shared[NOISE + task] - self.task_shares @ shared[NOISE:MARGIN]).exp(),
            margin=shared[MARGIN].exp(),
            coarse=shared[COARSE].sigmoid(),
            bias=personal[BIAS] if task == RATING else shared.new_zeros(1),
            lapse=(shared[LAPSE] + personal[CARELESSNESS]).sigmoid().clamp(min=1e-4),
        )

    @property
    def bias(self) -> Tensor:
        return self.personal[BIAS]

    @property
    def reliability(self) -> Tensor:
        """For each annotator, the share of answers that are not given at random."""
        return 1 - (self.shared[LAPSE] + self.personal[CARELESSNESS]).sigmoid()

    def improve(self, slopes: "Slopes", rate: float, *, settled: bool) -> None:
        """Take one Newton step on the posterior, with the slopes' outer products standing in for its curvature.

        Lapses and the variance of biases are learned only once the scores have `settled`.
        """
        mean, sd = _shared_prior(self.steps, self.shared)
        curvature = slopes.shared_squares + torch.diag(sd**-2)
        step = torch.linalg.solve(curvature, slopes.shared - (self.shared - mean) / sd**2)
        step[LAPSE] *= settled
        self.shared = self.shared + (rate * step).clamp(-_LONGEST_STEP, _LONGEST_STEP)
        precision = 1 / self.shared.new_tensor([[self.bias_variance], [_CARELESSNESS_SD**2]])
        step = (slopes.personal - precision * self.personal) / (slopes.personal_squares + precision)
        step[CARELESSNESS] *= 2 * settled
        self.personal = self.personal + (rate * step).clamp(-2 * _LONGEST_STEP, 2 * _LONGEST_STEP)
        if settled:
            self._improve_bias_variance(slopes.personal_squares[BIAS])

    def _improve_bias_variance(self, information: Tensor) -> None:
        """Set the variance to the spread that the biases show, per bias that the answers have settled."""
        known = information / (information + 1 / self.bias_variance)
        spread = self.bias.square().sum() + _BIAS_PRIOR_COUNT * _BIAS_SD**2
        self.bias_variance = float(spread / (known.sum() + _BIAS_PRIOR_COUNT))


class Slopes:
    """Sums, over answers, of the log likelihood's slopes in a crowd's values."""

    def __init__(self, crowd: Crowd) -> None:
        self.shared = torch.zeros_like(crowd.shared)
        self.shared_squares = torch.diag(self.shared)
        self.personal = torch.zeros_like(crowd.personal)
        self.personal_squares = torch.zeros_like(crowd.personal)

    def add(self, shared: Tensor, personal: Tensor, annotator: Tensor) -> None:
        self.shared += shared.sum(1)
        self.shared_squares += shared @ shared.T
        self.personal.index_add_(1, annotator, personal)
        self.personal_squares.index_add_(1, annotator, personal**2)


def _shared_prior(steps: int, like: Tensor) -> tuple[Tensor, Tensor]:
    width = math.log(7 / steps)
    noise, margin, coarse, lapse, middle = (0.0, 0.3), (-0.5, 1.0), (1.0, 2.0), (-5.0, 0.7), (0.0, 2.0)
    mean, sd = like.new_tensor([*[noise] * 3, margin, coarse, lapse, middle, *[(width, 0.7)] * (steps - 2)]).T
    return mean, sd
