"""From what captions earned to how much each of their tokens is pushed, for PPO.

After Ziegler et al., "Fine-Tuning Language Models from Human Preferences", and openai/lm-human-preferences.
"""

from dataclasses import dataclass

import numpy as np

_ENOUGH = 256


@dataclass
class Spread:
    """The standard deviation of the reward among captions of one image, pooled over a run's first steps."""

    squares: float = 0.0
    degrees: int = 0

    def add(self, rewards: np.ndarray) -> None:
        """Count a row of rewards for each image. Once there are enough, the spread stays as it is."""
        if self.degrees < _ENOUGH or not self.squares:
            self.squares += float(np.square(_centred(rewards)).sum())
            self.degrees += rewards.size - len(rewards)

    @property
    def sd(self) -> float:
        return (self.squares / self.degrees) ** 0.5 or 1.0


def caption_scores(
    rewards: np.ndarray, *, sd: float, ended: np.ndarray, empty: np.ndarray, penalty: float
) -> np.ndarray:
    """Turn a row of rewards for each image into standard deviations above that row's mean.

    A caption that was cut off loses `penalty`. An empty one is that far below the worst of its row.
    """
    scores = rewards / sd - penalty * ~ended
    scores = np.where(empty, scores.min(1, keepdims=True) - penalty, scores)
    # A scorer that learned from captions of the same image says nothing by its level on one image or another.
    return _centred(scores)


def token_advantages(
    score: float, log_ratios: np.ndarray, values: np.ndarray, *, kl: float, lam: float
) -> np.ndarray:
    """Estimate one caption's generalised advantages (GAE), with no discount.

    Each token pays `kl` times its log-ratio to the frozen model, and the last one earns the score.
    """
    errors = np.append(values[1:], score) - kl * log_ratios - values
    advantages, later = np.zeros(len(values)), 0.0
    for at in reversed(range(len(values))):
        advantages[at] = later = errors[at] + lam * later
    return advantages


def whitened(advantages: np.ndarray) -> np.ndarray:
    return (advantages - advantages.mean()) / np.sqrt(advantages.var() + 1e-8)


def _centred(rows: np.ndarray) -> np.ndarray:
    # Equal numbers must give zeros, and their mean can be off by a rounding.
    gaps = rows - rows[:, :1]
    return gaps - gaps.mean(1, keepdims=True)
