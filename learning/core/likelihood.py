"""How an annotator's answer follows from the items' scores.

An annotator perceives an item as its score plus Gaussian noise. A rating is the step of the scale that the
perception falls on, after that annotator's bias. A comparison is made in one of two ways: finely, with a tie
when the perceptions are within a margin, or coarsely, with a tie when they fall on the same step. The coarse
way lets two captions that are both plainly wrong tie, however far apart their scores. Now and then an
annotator lapses and answers at random.

Every function takes each score as a Gaussian belief, and averages over it in closed form.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.special import ndtr

MAX_STEPS = 7
_FAR = 1e3


@dataclass(frozen=True)
class Belief:
    mean: Tensor
    variance: Tensor

    def __getitem__(self, which: Tensor | slice) -> "Belief":
        return Belief(self.mean[which], self.variance[which])


@dataclass(frozen=True)
class Habits:
    """Each field has a value for every answer, or one for all."""

    #: Where one step of the scale ends and the next begins, ascending along the first dimension.
    cuts: Tensor
    noise: Tensor
    margin: Tensor
    coarse: Tensor
    bias: Tensor
    lapse: Tensor
    #: How much of a step one point of the scale is. A scale with over `MAX_STEPS` points has several to a step.
    point: float = 1.0


def rating_probability(step: Tensor, item: Belief, habits: Habits) -> Tensor:
    """Compute the chance of a rating. `step` may be fractional: the cuts round it are then interpolated."""
    cuts, last = habits.cuts.expand(-1, len(step)), len(habits.cuts)
    places = torch.stack([step - habits.point / 2, step + habits.point / 2]) - 0.5
    before = places.floor().clamp(0, max(last - 2, 0)).long()
    after = (before + 1).clamp(max=last - 1)
    edges = torch.lerp(cuts.gather(0, before), cuts.gather(0, after), places - before)
    edges = torch.where(places < -0.5, -_FAR, torch.where(places > last - 0.5, _FAR, edges))
    below = ndtr((edges - item.mean - habits.bias) * (item.variance + habits.noise**2).rsqrt())
    return _with_lapses(below[1] - below[0], habits.lapse, outcomes=round(last / habits.point) + 1)


def comparison_probability(
    outcome: Tensor, first: Belief, second: Belief, habits: Habits, ties: bool
) -> Tensor:
    """Compute the chance of an `outcome`: 1 if the first item wins, -1 if the second does, and 0 for a tie."""
    noise = habits.noise**2
    gap, sharpness = first.mean - second.mean, (first.variance + second.variance + 2 * noise).rsqrt()
    if not ties:
        return _with_lapses(ndtr(outcome * gap * sharpness), habits.lapse, outcomes=2)
    below_first, below_second = (
        ndtr((habits.cuts - item.mean) * (item.variance + noise).rsqrt()) for item in (first, second)
    )
    wins, loses = (
        torch.lerp(ndtr((lead - habits.margin) * sharpness), _higher_step(upper, lower), habits.coarse)
        for lead, upper, lower in ((gap, below_first, below_second), (-gap, below_second, below_first))
    )
    chance = torch.where(outcome > 0, wins, torch.where(outcome < 0, loses, 1 - wins - loses))
    return _with_lapses(chance, habits.lapse, outcomes=3)


def _higher_step(upper: Tensor, lower: Tensor) -> Tensor:
    """Compute the chance that one item lands on a higher step than another, from their chances below each cut."""
    on_next_step = torch.diff(upper, dim=0, append=torch.ones_like(upper[:1]))
    return (on_next_step * lower).sum(0)


def _with_lapses(chance: Tensor, lapse: Tensor, outcomes: int) -> Tensor:
    return (1 - lapse) * chance.clamp(min=0) + lapse / outcomes
