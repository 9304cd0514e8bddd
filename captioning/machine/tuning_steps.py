"""One step of each method of tuning."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from captioning.core.beams import Tokens
from captioning.core.captioner import Captioner
from captioning.core.recipe import Recipe
from captioning.extra import require
from captioning.machine import samples
from captioning.machine.agreement import Tolerance, cosine_distance, largest_difference
from captioning.machine.checking import Results, Step, Unavailable, Work
from captioning.machine.loading import ModelName
from captioning.tuning.defaults import BEAMS, METHODS, PROMPT
from jobs.errors import UserError

IMAGES, TOKENS = 2, 16
#: These allow for bfloat16 on either side.
_TOLERANCES = {
    "prompts": Tolerance(cosine_distance, 0.02),
    "log-probabilities": Tolerance(largest_difference, 0.15),
    "own captions' log-probabilities": Tolerance(largest_difference, 0.5),
    "gradients": Tolerance(cosine_distance, 0.1),
}
Captions = list[list[Tokens]]


class _Repeating(Captioner):
    """Writes its own captions, but has the tuner learn from those that the processor wrote.

    Rounding changes which of two likely words comes next, and steps on different captions cannot be compared.
    """

    def __init__(self, written: list[Captions], name: str, device: torch.device) -> None:
        super().__init__(name, device, PROMPT, TOKENS)
        self.written = written

    def beams(self, prompts: Tensor, width: int) -> Captions:
        self.written.append(super().beams(prompts, width))
        return self.written[0]

    def samples(self, prompts: Tensor, draws: Tensor, temperature: float) -> Captions:
        self.written.append(super().samples(prompts, draws, temperature))
        return self.written[0]


def tuning_steps(model: ModelName) -> Iterator[Step]:
    for method in METHODS:
        yield Step(f"tune {method}", partial(_tuning, model, method, []), _TOLERANCES)


def _tuning(model: ModelName, method: str, written: list[Captions], device: torch.device) -> Work:
    try:
        require("peft")
    except UserError as error:
        raise Unavailable(str(error)) from None
    from captioning.core.tuner import Tuner  # it needs peft

    captioner = model.load(partial(_Repeating, written), device)
    prompts = {str(at): captioner.read(each).cpu() for at, each in enumerate(samples.pictures(IMAGES))}
    recipe = Recipe(method, k=BEAMS - 1, beta=0.2, tau=1, weights="reward", rate=1e-4, rank=16, seed=0)
    tuner = Tuner(captioner, prompts.__getitem__, _reward, recipe)
    stacked = torch.stack([*prompts.values()])

    @torch.no_grad()
    def mean_log_probs(captions: Captions) -> np.ndarray:
        lengths = [[len(tokens) for tokens in each] for each in captions]
        with tuner.adapter.off():
            return captioner.log_probs(stacked.to(device), captions).cpu().numpy() / lengths

    def results(_: object) -> Results:
        # Adam's first moments are the step's gradients, averaged over PPO's epochs.
        moments = [each.flatten().cpu() for name, each in tuner.state().items() if name.endswith("/exp_avg")]
        return {
            "prompts": stacked.flatten(1).float().numpy(),
            "log-probabilities": mean_log_probs(written[0]),
            "own captions' log-probabilities": mean_log_probs(written[-1]).mean(keepdims=True),
            "gradients": torch.cat(moments).numpy(),
        }

    return Work(partial(tuner.step, [*prompts]), results, lambda: str(captioner.dtype).removeprefix("torch."))


def _reward(images: Sequence[str], captions: Sequence[str]) -> np.ndarray:
    """Give each caption an arbitrary reward, which is the same on every device."""
    return np.array([zlib.crc32(each.encode()) / 2**32 for each in captions])
