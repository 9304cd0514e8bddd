"""What a run stores as JSON in its job's result, beside its held-out `Change`s and example captions."""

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
