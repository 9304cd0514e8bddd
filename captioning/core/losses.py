"""The losses of Moratelli et al., "Revisiting Image Captioning Training Paradigm via Direct CLIP-based Optimization".

Each argument has a row for each image and a column for each of its captions. Log-probabilities are summed over
a caption's tokens.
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
