"""The Gaussian half of the ranker: score = weights · features + the item's own offset.

Answers reach it as a Gaussian message to each item, so the cost is linear in items.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from learning.core.features import Features
from learning.core.likelihood import Belief

# What is believed of the offsets' variance before any answer, and how many items' worth of belief that is.
OFFSET_VARIANCE, OFFSET_VARIANCE_ALONE, OFFSET_PRIOR_COUNT = 3.0, 4.0, 10.0
GROUP_PRIOR_COUNT = 2.0


@dataclass(frozen=True)
class Posterior:
    scores: Belief
    weights: Tensor
    #: Its product with its own transpose is the weights' covariance.
    weight_root: Tensor
    #: For each item, how far its score still follows the features: 1 with no answers, towards 0 with many.
    leaning: Tensor
    #: For each item, the variance of weights · features.
    shared_variance: Tensor


class Prior:
    def __init__(self, features: Features) -> None:
        self.matrix = matrix = features.matrix
        groups = features.groups
        sizes = torch.tensor([group.size for group in groups], dtype=torch.long, device=matrix.device)
        self.group_of = torch.arange(len(groups), device=matrix.device).repeat_interleave(sizes)
        self.weight_mean = matrix.new_tensor([group.mean for group in groups])[self.group_of]
        self.first_variances = matrix.new_tensor([group.spread**2 / group.size for group in groups])
        self.group_variances = self.first_variances
        self.first_offset_variance = OFFSET_VARIANCE if groups else OFFSET_VARIANCE_ALONE
        self.offset_variance = matrix.new_tensor(self.first_offset_variance)

    def combine(self, precision: Tensor, pull: Tensor) -> Posterior:
        """Compute the exact posterior, given each item's message as a precision and a precision × mean."""
        leaning = 1 / (1 + precision * self.offset_variance)
        prior_precision = 1 / self.group_variances[self.group_of]
        answered = precision > 0
        weighted = self.matrix[answered] * (precision * leaning)[answered].sqrt()[:, None]
        lower = torch.linalg.cholesky(weighted.T @ weighted + torch.diag(prior_precision))
        identity = torch.eye(len(lower), device=lower.device, dtype=lower.dtype)
        root = torch.linalg.solve_triangular(lower, identity, upper=False).T
        weights = root @ (root.T @ (prior_precision * self.weight_mean + self.matrix.T @ (pull * leaning)))
        shared = (self.matrix @ root).square().sum(1)
        mean = leaning * (self.matrix @ weights + self.offset_variance * pull)
        variance = leaning * self.offset_variance + leaning**2 * shared
        return Posterior(Belief(mean, variance), weights, root, leaning, shared)

    def improve(self, posterior: Posterior, unseen_variance: Tensor) -> None:
        """Set each variance to the spread that its values show, per value that the answers have settled.

        This is how a useless encoder comes to be ignored: its weights show no spread.
        """
        offsets = posterior.scores.mean - self.matrix @ posterior.weights
        free = 1 - posterior.leaning
        doubt = free**2 * posterior.shared_variance + unseen_variance
        settled = (free - doubt / self.offset_variance).clamp(min=0)
        squares = offsets.square().sum() + OFFSET_PRIOR_COUNT * self.first_offset_variance
        self.offset_variance = squares / (settled.sum() + OFFSET_PRIOR_COUNT)
        settled = 1 - posterior.weight_root.square().sum(1) / self.group_variances[self.group_of]
        spread = (posterior.weights - self.weight_mean) ** 2
        prior_count = torch.full_like(self.first_variances, GROUP_PRIOR_COUNT)
        squares = (prior_count * self.first_variances).index_add(0, self.group_of, spread)
        self.group_variances = squares / prior_count.index_add(0, self.group_of, settled)
