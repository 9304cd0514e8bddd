"""The losses of tuning.

DiCO and SCST are from Moratelli et al., "Revisiting Image Captioning Training Paradigm via Direct CLIP-based
Optimization". Their arguments have a row for each image and a column for each of its captions, and log-probabilities
are summed over a caption's tokens. PPO's arguments and results have a number for each token.
"""

import torch
from torch import Tensor


def dico_loss(
    tuned: Tensor, frozen: Tensor, rewards: Tensor, *, beta: float, tau: float, uniform: bool = False
) -> Tensor:
    """Compute −log σ(β·(Δ(w) − Σ γ_i·Δ(i))), where w has the best reward and γ = softmax((r_w − r_i)/τ)."""
    best, winner = rewards.max(1, keepdim=True)
    gaps = torch.zeros_like(rewards) if uniform else (best - rewards) / tau
    weights = gaps.scatter(1, winner, -torch.inf).softmax(1)
    change = tuned - frozen
    margin = change.gather(1, winner).squeeze(1) - (weights * change).sum(1)
    # Where every caption earns the same there is no winner, and the first would be pushed up for no reason.
    decided = best.squeeze(1) > rewards.min(1).values
    return -torch.nn.functional.logsigmoid(beta * margin.where(decided, 0)).mean()


def scst_loss(tuned: Tensor, rewards: Tensor) -> Tensor:
    """Compute a policy gradient's loss, with the mean reward of an image's captions as its baseline."""
    return -((rewards - rewards.mean(1, keepdim=True)) * tuned).mean()


def clipped_policy_losses(log_probs: Tensor, old: Tensor, advantages: Tensor, clipping: float) -> Tensor:
    """Compute −min(q·A, clip(q, 1 − ε, 1 + ε)·A), where q is a token's probability over that when it was sampled."""
    ratios = (log_probs - old).exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clipping, 1 + clipping) * advantages)


def clipped_value_losses(values: Tensor, old: Tensor, returns: Tensor, clipping: float) -> Tensor:
    """Compute half the squared error, with no gain from moving a value further than `clipping` from the old one."""
    clipped = values.clamp(old - clipping, old + clipping)
    return torch.maximum((values - returns).square(), (clipped - returns).square()) / 2
