"""Work through a list in batches, which shrink when memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from learning.core.devices import is_out_of_memory

Input = TypeVar("Input")
Output = TypeVar("Output")


def batch_size(device: torch.device) -> int:
    return 64 if device.type == "cuda" else 16


def in_batches(
    work: Callable[[list[Input]], Output],
    inputs: Sequence[Input],
    size: int,
    shrunk: Callable[[int], None] | None,
) -> Iterator[tuple[list[Input], Output]]:
    """Yield each batch with its result. `shrunk` is told each smaller size; without it, the error is raised."""
    start = 0
    while batch := list(inputs[start : start + size]):
        try:
            result = work(batch)
        except (RuntimeError, MemoryError) as error:
            if shrunk is None or len(batch) == 1 or not is_out_of_memory(error):
                raise
        else:
            yield batch, result
            start += len(batch)
            continue
        # Only here, past the handler, has the traceback let go of the failed batch's tensors.
        torch.cuda.empty_cache()
        size = len(batch) // 2
        shrunk(size)
