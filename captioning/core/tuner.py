"""One step of DiCO, SCST or PPO, and the state that the next one needs."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from captioning.core.adapters import Adapter
from captioning.core.captioner import Captioner
from captioning.core.losses import dico_loss, scst_loss
from captioning.core.ppo import Ppo
from captioning.core.recipe import Recipe
from captioning.core.rewards import Reward


class Tuner:
    def __init__(
        self, captioner: Captioner, prompt_of: Callable[[str], Tensor], reward: Reward, recipe: Recipe
    ) -> None:
        self.captioner, self._prompt_of, self._reward, self._recipe = captioner, prompt_of, reward, recipe
        self.adapter = Adapter(captioner, recipe.rank, recipe.seed)
        self._adam = torch.optim.Adam(self.adapter.parameters, lr=recipe.rate)
        self.best = self.adapter.weights()
        self.ppo = (
            Ppo(captioner, self.adapter, self._adam, reward, recipe) if recipe.method == "ppo" else None
        )

    def step(self, images: Sequence[str]) -> tuple[float, float]:
        """Learn from one batch. Returns its loss and the mean reward of its captions."""
        if self.ppo:
            return self.ppo.step(list(self._parts(images, self.captioner.at_once)))
        recipe, captioner, total, earned = self._recipe, self.captioner, 0.0, []
        self._adam.zero_grad()
        for part, prompts in self._parts(images, captioner.at_once):
            beams = captioner.beams(prompts, recipe.k + 1)
            texts = [captioner.text(tokens) for each in beams for tokens in each]
            earned.append(self._reward([image for image in part for _ in range(recipe.k + 1)], texts))
            rewards = torch.tensor(earned[-1], dtype=torch.float32, device=prompts.device).view(len(part), -1)
            if recipe.method == "scst":
                loss = scst_loss(captioner.log_probs(prompts, beams), rewards)
            else:
                with torch.no_grad(), self.adapter.off():
                    frozen = captioner.log_probs(prompts, beams)
                tuned, uniform = captioner.log_probs(prompts, beams), recipe.weights == "uniform"
                loss = dico_loss(tuned, frozen, rewards, beta=recipe.beta, tau=recipe.tau, uniform=uniform)
            share = loss * len(part) / len(images)
            share.backward()
            total += share.item()
        if not np.isfinite(total):
            raise FloatingPointError
        self._adam.step()
        return total, float(np.concatenate(earned).mean())

    def captions(self, images: Sequence[str]) -> Iterator[str]:
        # With no gradients to hold, more fit in a pass.
        for _, prompts in self._parts(images, 2 * self.captioner.at_once):
            for beams in self.captioner.beams(prompts, self._recipe.k + 1):
                yield self.captioner.text(beams[0])

    def state(self) -> dict[str, Tensor]:
        groups = {"now": self.adapter.weights(), "best": self.best, **self._adam.state_dict()["state"]}
        if self.ppo:
            groups["ppo"] = self.ppo.state()
        return {f"{group}/{name}": each for group, named in groups.items() for name, each in named.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for path, each in state.items():
            group, name = path.split("/")
            groups.setdefault(group, {})[name] = each.clone()
        self.adapter.load(groups.pop("now"))
        self.best = groups.pop("best")
        if self.ppo:
            self.ppo.restore(groups.pop("ppo"))
        moments = {int(number): each for number, each in groups.items()}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})

    def _parts(self, images: Sequence[str], size: int) -> Iterator[tuple[Sequence[str], Tensor]]:
        for at in range(0, len(images), size):
            part = images[at : at + size]
            yield part, torch.stack([*map(self._prompt_of, part)]).to(self.captioner.device)
