"""A sample of the questions worth weighing. There are too many pairs to look at all."""

import numpy as np

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Questions

MAX_CANDIDATES = 12_000
#: How far down the ranking a partner is typically drawn from, as a share of it.
NEARNESS = 0.12


def candidates(
    task: int,
    scores: np.ndarray,
    images: np.ndarray,
    priority: np.ndarray,
    size: int,
    rng: np.random.Generator,
) -> Questions:
    """Draw up to `size` distinct questions, which favour the items with the most `priority`."""
    items, size = np.flatnonzero(images >= 0), min(size, MAX_CANDIDATES)
    if task == RATING:
        first = items[np.argsort(-priority[items] * rng.uniform(0.99, 1, len(items)))[:size]]
        return Questions.ratings(first)
    if task == SAME_IMAGE:
        items = items[np.bincount(images[items])[images[items]] > 1]
    if len(items) < 2:
        return Questions.of([])
    order = scores[items] + 1e-6 * rng.random(len(items)) if task == CROSS_PAIR else images[items]
    items = items[np.argsort(order, kind="stable")]
    weight = priority[items] / priority[items].mean() + 0.2
    shares = np.cumsum(weight) / weight.sum()
    place = rng.random(size)
    at = np.searchsorted(shares, place).clip(max=len(items) - 1)
    if task == CROSS_PAIR:
        # Items close in score teach the most, so partners are drawn from nearby.
        near = 1 - np.abs(1 - np.abs(place + rng.laplace(0, NEARNESS + 1 / len(items), size)) % 2)
        partner = np.searchsorted(shares, near).clip(max=len(items) - 1)
    else:
        group = images[items]
        partner = rng.integers(np.searchsorted(group, group[at]), np.searchsorted(group, group[at], "right"))
    first, second = items[at], items[partner]
    valid = (first != second) & ((images[first] == images[second]) == (task == SAME_IMAGE))
    pairs = Questions(np.full(size, task), first, second)[valid]
    return pairs[np.unique(pairs.keys(), return_index=True)[1]]
