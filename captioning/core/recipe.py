"""The options that decide what a step of tuning does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    method: str
    k: int
    beta: float
    tau: float
    weights: str
    rate: float
    rank: int
    seed: int
    # Only PPO reads these, and the stored options of another method's run may lack them.
    kl: float = 0.05
    epochs: int = 4
    clipping: float = 0.2
    lam: float = 0.95
    temperature: float = 0.7
    penalty: float = 1.0
