"""Which images are learned from, which choose the step to keep, and which are looked at only in the end."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

FEWEST_IMAGES = 3
_USUAL_SHARE, _USUAL_MOST = 10, 500


class Split(NamedTuple):
    training: list[str]
    validation: list[str]
    held_out: list[str]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(part) for name, part in self._asdict().items()}


def split_images(
    images: Collection[str],
    referenced: Collection[str],
    seed: int,
    *,
    validation: int | None = None,
    held_out: int | None = None,
) -> Split:
    """Split the images. Validation and held-out ones come from those with references, if any have them."""
    order = np.random.default_rng(seed).permutation(sorted(images)).tolist()
    testable = [image for image in order if image in referenced] or order
    usual = min(max(len(testable) // _USUAL_SHARE, 1), _USUAL_MOST)
    validation, held_out = validation or usual, held_out or usual
    if validation + held_out > min(len(testable), len(order) - 1):
        raise ValueError(
            f"{validation:,} for validation and {held_out:,} held out need more images than the "
            f"{len(testable):,} that can be used"
        )
    apart = set(testable[: held_out + validation])
    rest = [image for image in order if image not in apart]
    return Split(rest, testable[held_out : held_out + validation], testable[:held_out])


def batch_at(images: Sequence[str], size: int, step: int, seed: int) -> list[str]:
    """Draw a step's batch. Each epoch's order follows from the step, so a checkpoint needs no generator's state."""
    epoch, at = divmod(step, -(-len(images) // size))
    order = np.random.default_rng([seed, epoch]).permutation(len(images))
    return [images[each] for each in order[at * size : (at + 1) * size]]
