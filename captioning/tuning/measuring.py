"""The reward that a run asked for, and the figures that are watched beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from annotation.images import storage
from annotation.models import Study
from captioning.core import rewards
from captioning.core.clip_names import prompt_for
from captioning.core.repetition import REPETITION, repeats
from captioning.core.similarity import CLIP_WEIGHT
from captioning.core.splits import Split
from captioning.metrics.by_encoder import named
from captioning.tuning.images import references_of
from jobs.errors import UserError
from learning.registry import find_model
from learning.scorer import Model
from learning.tasks.encoding import load_encoder
from learning.tasks.evaluating import open_model

CIDER, WORDS = "CIDEr", "Words"


@dataclass(frozen=True)
class Measures:
    figures: dict[str, rewards.Reward]
    #: The names of the figure that is learned from, and of the one that chooses the step to keep.
    reward: str
    stop_on: str

    def of(self, images: Sequence[str], captions: Sequence[str]) -> dict[str, np.ndarray]:
        return {name: figure(images, captions) for name, figure in self.figures.items()}


def measures_for(
    study: Study,
    options: dict[str, Any],
    split: Split,
    device: torch.device,
    *,
    use_references: bool,
    use_prompt: bool = True,
) -> Measures:
    references, kind = references_of(study), options["reward"]
    referenced = use_references and all(image in references for image in (*split.validation, *split.held_out))
    figures, stop_on = dict[str, rewards.Reward](), CIDER
    if kind == "scorer":
        model = find_model(study, options["scorer"])
        if "item" in (file := open_model(model)).widths:
            raise UserError(f"{model} learned from imported vectors, so it cannot score new captions.")
        vectors = rewards.Vectors(load_encoder(model.encoder, device), storage.load, references)
        score = Model(file, str(device), model.encoder).score_vectors
        figures[f"Score of model {model.number}"] = partial(vectors.model_score, score)
    elif kind != "cider":
        name, encoder, weight = _similarity(options, device)
        # A PAC-S model adds the prompt by itself.
        prompt = prompt_for(options["encoder"]) if kind == "clip" and use_prompt else ""
        vectors = rewards.Vectors(encoder, storage.load, references, prompt)
        figures[name] = partial(vectors.clip_score, weight)
        if referenced:
            stop_on = f"Ref{name}"
            figures[stop_on] = partial(vectors.ref_clip_score, weight)
    if referenced:
        # Held-out references must not reach the reward, even as counts of words.
        corpus = sorted(set(references) - set(split.held_out))
        figures[CIDER] = rewards.cider_reward(references, corpus)
    reward = next(iter(figures))
    figures[WORDS] = lambda images, captions: np.array([len(each.split()) for each in captions], float)
    figures |= {name: partial(_repeats, length) for name, length in REPETITION.items()}
    return Measures(figures, reward, stop_on if referenced else reward)


def _repeats(length: int, images: Sequence[str], captions: Sequence[str]) -> np.ndarray:
    return repeats(captions, length)


def _similarity(options: dict[str, Any], device: torch.device) -> tuple[str, rewards.Encodes, float]:
    if options["reward"] == "clip":
        return named("CLIP-S", options["encoder"]), load_encoder(options["encoder"], device), CLIP_WEIGHT
    from captioning.core.pac import PAC_WEIGHT, open_pac  # slow, and only this reward needs it

    try:
        return "PAC-S", open_pac(Path(options["pac"]), device), PAC_WEIGHT
    except (OSError, ValueError) as error:
        raise UserError(f"The PAC-S checkpoint cannot be used: {error}") from None
