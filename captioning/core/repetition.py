"""Rep-n: repeats within a caption, by which Moratelli et al. (2024) show a gamed reward. Lower is better."""

from collections.abc import Sequence

import numpy as np

from captioning.core.treebank import tokenize

#: Each figure's name, and the length of its n-grams.
REPETITION = {f"Rep-{length}": length for length in (1, 2, 3, 4)}


def repeats(captions: Sequence[str], length: int) -> np.ndarray:
    """Count each caption's n-grams of this length that it has already used."""
    return np.array([_repeats(tokenize(caption).split(), length) for caption in captions], float)


def _repeats(words: list[str], length: int) -> int:
    grams = [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]
    return len(grams) - len(set(grams))
