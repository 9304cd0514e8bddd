"""One step of proximal policy optimisation: sample captions, work out their advantages, and learn from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from captioning.core.adapters import Adapter
from captioning.core.advantages import Spread, caption_scores, token_advantages, whitened
from captioning.core.beams import Tokens
from captioning.core.captioner import Captioner
from captioning.core.losses import clipped_policy_losses, clipped_value_losses
from captioning.core.recipe import Recipe
from captioning.core.rewards import Reward

#: About the most that one update moves a value, in the reward's standard deviations.
_VALUE_STEP = 0.1


@dataclass(frozen=True)
class Rollout:
    """The captions sampled in one pass. The last three have a number for each of their tokens, in order."""

    prompts: Tensor
    captions: list[list[Tokens]]
    #: A row for each image.
    rewards: np.ndarray
    log_probs: Tensor
    log_ratios: Tensor
    values: Tensor


class Ppo:
    def __init__(
        self, captioner: Captioner, adapter: Adapter, adam: torch.optim.Adam, reward: Reward, recipe: Recipe
    ) -> None:
        self._captioner, self._adapter, self._adam = captioner, adapter, adam
        self._reward, self._recipe = reward, recipe
        width = captioner.model.get_output_embeddings().in_features
        self._head = torch.nn.Linear(width, 1, device=captioner.device)
        for each in self._head.parameters():
            torch.nn.init.zeros_(each)
        adam.add_param_group({"params": list(self._head.parameters()), "lr": _VALUE_STEP / width})
        self._spread, self._steps = Spread(), 0
        #: The mean log-ratio of the last step's captions to the frozen model, in nats a caption.
        self.kl = 0.0

    def step(self, parts: Sequence[tuple[Sequence[str], Tensor]]) -> tuple[float, float]:
        """Learn from a batch, given as each pass's images and prompts. Returns its mean loss and reward."""
        sizes = [len(images) for images, _ in parts]
        draws = self._draws(sum(sizes)).split(sizes)
        rollouts = [self._sample(*part, own) for part, own in zip(parts, draws, strict=True)]
        rewards = np.concatenate([each.rewards for each in rollouts])
        self._spread.add(rewards)
        advantages = np.concatenate([self._advantages(each) for each in rollouts])
        losses = [self._update(rollouts, advantages) for _ in range(self._recipe.epochs)]
        self._steps += 1
        self.kl = sum(each.log_ratios.sum().item() for each in rollouts) / rewards.size
        return float(np.mean(losses)), float(rewards.mean())

    def state(self) -> dict[str, Tensor]:
        head = {name: each.cpu().clone() for name, each in self._head.state_dict().items()}
        counts = {"steps": self._steps, "degrees": self._spread.degrees, "squares": self._spread.squares}
        return head | {name: torch.tensor(each, dtype=torch.float64) for name, each in counts.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._head.load_state_dict({name: state[name] for name in self._head.state_dict()})
        self._steps = int(state["steps"])
        self._spread = Spread(float(state["squares"]), int(state["degrees"]))

    def _draws(self, images: int) -> Tensor:
        """Draw a step's random numbers. They follow from the step, so a checkpoint needs no generator's state."""
        seed = np.random.SeedSequence(self._recipe.seed, spawn_key=[self._steps])
        shape = images, self._recipe.k + 1, self._captioner.tokens
        return torch.from_numpy(np.random.default_rng(seed).random(shape, np.float32))

    @torch.no_grad()
    def _sample(self, images: Sequence[str], prompts: Tensor, draws: Tensor) -> Rollout:
        captions = self._captioner.samples(prompts, draws, self._recipe.temperature)
        texts = [self._captioner.text(tokens) for each in captions for tokens in each]
        rewards = self._reward([image for image in images for _ in captions[0]], texts)
        log_probs, values = self._predict(prompts, captions)
        with self._adapter.off():
            frozen, _ = self._predict(prompts, captions)
        by_image = rewards.astype(float).reshape(len(images), -1)
        return Rollout(prompts, captions, by_image, log_probs, log_probs - frozen, values)

    def _predict(self, prompts: Tensor, captions: list[list[Tokens]]) -> tuple[Tensor, Tensor]:
        """Give each token's log-probability, and the value of the caption before it."""
        log_probs, states = self._captioner.token_log_probs(prompts, captions, self._recipe.temperature)
        # Detached, so that the adapter learns nothing from the value's loss.
        features = torch.nn.functional.layer_norm(states.detach().float(), states.shape[1:])
        return log_probs, self._head(features)[:, 0]

    def _advantages(self, rollout: Rollout) -> np.ndarray:
        recipe, shape = self._recipe, rollout.rewards.shape
        captions = [tokens for each in rollout.captions for tokens in each]
        ended = np.reshape([tokens[-1] in self._captioner.ends for tokens in captions], shape)
        empty = np.reshape([not self._captioner.text(tokens) for tokens in captions], shape)
        scores = caption_scores(
            rollout.rewards, sd=self._spread.sd, ended=ended, empty=empty, penalty=recipe.penalty
        )
        lengths = [len(tokens) for tokens in captions]
        log_ratios, values = rollout.log_ratios.cpu().split(lengths), rollout.values.cpu().split(lengths)
        advantages = [
            token_advantages(score, ratios.numpy(), own.numpy(), kl=recipe.kl, lam=recipe.lam)
            for score, ratios, own in zip(scores.flat, log_ratios, values, strict=True)
        ]
        return np.concatenate(advantages)

    def _update(self, rollouts: list[Rollout], advantages: np.ndarray) -> float:
        """Take one of Adam's steps on the mean loss of all the batch's tokens, and return that loss."""
        clipping, total = self._recipe.clipping, 0.0
        sizes = [len(each.values) for each in rollouts]
        raw, white = (
            torch.tensor(each, dtype=torch.float32, device=self._captioner.device).split(sizes)
            for each in (advantages, whitened(advantages))
        )
        self._adam.zero_grad()
        for old, own_raw, own_white in zip(rollouts, raw, white, strict=True):
            log_probs, values = self._predict(old.prompts, old.captions)
            policy = clipped_policy_losses(log_probs, old.log_probs, own_white, clipping)
            value = clipped_value_losses(values, old.values, old.values + own_raw, clipping)
            share = (policy + value).sum() / len(advantages)
            share.backward()
            total += share.item()
        if not np.isfinite(total):
            raise FloatingPointError
        self._adam.step()
        return total
