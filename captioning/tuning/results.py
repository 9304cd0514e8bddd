"""What a run stores as JSON in its job's result, beside its held-out `Change`s and example captions."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict


class Check(TypedDict):
    """The figures on the validation images at one step, and the training's means since the check before."""

    step: int
    figures: dict[str, float]
    loss: float | None
    training_reward: float | None
    #: Only PPO has it: the mean log-ratio of its sampled captions to the frozen model, in nats a caption.
    kl: NotRequired[float]


class Curves(TypedDict):
    reward: str
    stop_on: str
    checks: list[Check]


def predates_clip_prompt(checks: Sequence[Check]) -> bool:
    """Say whether a release that gave CLIP-S no prompt began the run. Those releases counted no repeats either."""
    return bool(checks) and "Rep-1" not in checks[0]["figures"]
