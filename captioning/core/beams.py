"""Beam search that reads each prompt once. `generate` reads it once for every beam."""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor

Tokens = list[int]


def read_prompts(decoder: Any, prompts: Tensor) -> tuple[Any, str]:
    """Run the decoder on embedded prompts. Returns its output, and the name of the cache there and as an argument."""
    output = decoder(inputs_embeds=prompts, use_cache=True)
    # transformers is renaming it.
    return output, "cache" if "cache" in output else "past_key_values"


def beam_search(
    decoder: Any,
    log_probs: Callable[[Tensor], Tensor],
    prompts: Tensor,
    *,
    width: int,
    most: int,
    ends: Collection[int],
) -> list[list[Tokens]]:
    """Find `width` captions of up to `most` tokens for each embedded prompt, best first by mean log-probability."""
    output, cache_name = read_prompts(decoder, prompts)
    cache = output[cache_name]
    finished: list[list[tuple[float, Tokens]]] = [[] for _ in prompts]
    live: dict[int, list[tuple[float, Tokens]]] = {image: [(0.0, [])] for image in range(len(prompts))}
    for length in range(1, most + 1):
        totals = torch.tensor([total for beams in live.values() for total, _ in beams], device=prompts.device)
        scores = log_probs(output.last_hidden_state[:, -1]) + totals[:, None]
        size, each = scores.shape[1], len(scores) // len(live)
        # Enough that `width` go on even if every beam could end here.
        values, places = scores.view(len(live), -1).topk((1 + len(ends)) * width)
        going, rows = {}, []
        for at, (image, beams) in enumerate(live.items()):
            kept = []
            for rank, (total, place) in enumerate(zip(values[at].tolist(), places[at].tolist(), strict=True)):
                tokens = [*beams[place // size][1], place % size]
                if tokens[-1] not in ends and length < most:
                    kept.append((total, tokens, at * each + place // size))
                elif rank < width:
                    finished[image].append((total / length, tokens))
            finished[image] = sorted(finished[image], reverse=True)[:width]
            if kept and (len(finished[image]) < width or kept[0][0] / length > finished[image][-1][0]):
                going[image] = [(total, tokens) for total, tokens, _ in kept[:width]]
                rows += [row for _, _, row in kept[:width]]
        if not (live := going):
            break
        cache.reorder_cache(torch.tensor(rows, device=prompts.device))
        last = torch.tensor([tokens[-1:] for beams in live.values() for _, tokens in beams])
        output = decoder(input_ids=last.to(prompts.device), use_cache=True, **{cache_name: cache})
    return [[tokens for _, tokens in beams] for beams in finished]
