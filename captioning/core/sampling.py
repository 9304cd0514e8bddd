"""Sampling that reads each prompt once, and takes its random numbers from the caller."""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor

from captioning.core.beams import Tokens, read_prompts


def sample_captions(
    decoder: Any, log_probs: Callable[[Tensor], Tensor], prompts: Tensor, draws: Tensor, ends: Collection[int]
) -> list[list[Tokens]]:
    """Sample captions of each embedded prompt. `draws` has a number in [0, 1) for each prompt, caption and token.

    A caption depends on its own draws alone, and so not on which others share its pass.
    """
    _, each, most = draws.shape
    draws = draws.flatten(0, 1).to(prompts.device)
    output, cache_name = read_prompts(decoder, prompts)
    cache = output[cache_name]
    captions: list[Tokens] = [[] for _ in draws]
    live = list(range(len(captions)))
    # The row of the decoder's output that each live caption goes on from.
    rows = torch.arange(len(live), device=prompts.device) // each
    for place in range(most):
        cumulative = log_probs(output.last_hidden_state[:, -1]).exp().cumsum(1)[rows]
        tokens = (cumulative[:, :-1] <= draws[live, place, None] * cumulative[:, -1:]).sum(1)
        for caption, token in zip(live, tokens.tolist(), strict=True):
            captions[caption].append(token)
        going = [at for at, caption in enumerate(live) if captions[caption][-1] not in ends]
        if not going or place == most - 1:
            break
        cache.reorder_cache(rows[going])
        output = decoder(input_ids=tokens[going, None], use_cache=True, **{cache_name: cache})
        live = [live[at] for at in going]
        rows = torch.arange(len(live), device=prompts.device)
    return [captions[at : at + each] for at in range(0, len(captions), each)]
