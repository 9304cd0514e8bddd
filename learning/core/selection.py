"""Choose the next batch of questions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Questions
from learning.core.information import Appraiser
from learning.core.ranker import Fit

CANDIDATES_PER_QUESTION = 120
MAX_CANDIDATES = 20_000


@dataclass(frozen=True)
class Pool:
    """What may be asked."""

    #: Each item's image as a number, or -1 if the item cannot be shown.
    images: np.ndarray
    #: The tasks allowed, each with its share of a batch.
    tasks: Mapping[int, float]
    #: Dealt, and not yet answered.
    pending: Questions
    #: Asked already. These are asked again only when nothing new is left.
    asked: Questions
    #: Audit pairs, which must stay out of training.
    barred: Questions


def select_questions(fit: Fit, pool: Pool, count: int, rng: np.random.Generator) -> Questions:
    """Up to `count` questions, the most informative first. No item recurs while others are left."""
    appraiser = Appraiser.of(fit, pool.pending)
    barred = np.concatenate([pool.barred.keys(), pool.pending.keys()])
    found, gains = [], []
    for task in pool.tasks:
        candidates = _candidates(
            task, fit, pool.images, min(CANDIDATES_PER_QUESTION * count, MAX_CANDIDATES), rng
        )
        candidates = candidates[~np.isin(candidates.keys(), barred)]
        if len(candidates):
            found.append(candidates)
            gains.append(appraiser.gains(candidates))
    if not found:
        return Questions.of([])
    candidates = Questions.join(*found)
    total = sum(pool.tasks[int(each.task[0])] for each in found)
    quotas = {task: np.ceil(count * share / total) for task, share in pool.tasks.items()}
    repeats = np.isin(candidates.keys(), pool.asked.keys()) & (candidates.task != RATING)
    return _spread(candidates[np.lexsort((-np.concatenate(gains), repeats))], quotas, count)


def _candidates(task: int, fit: Fit, images: np.ndarray, size: int, rng: np.random.Generator) -> Questions:
    items = np.flatnonzero(images >= 0)
    if not len(items):
        return Questions.of([])
    if task == RATING:
        first = rng.permutation(items)[:MAX_CANDIDATES]
        return Questions(np.full(len(first), RATING), first, np.full(len(first), -1))
    if task == CROSS_PAIR:
        # Items close in score teach the most, so partners are drawn from nearby ranks.
        ranked = items[np.argsort(fit.scores[items] + 1e-6 * rng.random(len(items)))]
        at = rng.integers(len(items), size=size)
        partner = np.abs(at + np.rint(rng.laplace(0, 1 + len(items) / 10, size)).astype(int))
        first, second = ranked[at], ranked[partner % len(items)]
    else:
        grouped = items[np.argsort(images[items], kind="stable")]
        start, end = (np.searchsorted(images[grouped], images[grouped], side) for side in ("left", "right"))
        shared = np.flatnonzero(end - start > 1)
        at = rng.choice(shared, size if len(shared) else 0)
        first, second = grouped[at], grouped[rng.integers(start[at], end[at])]
    valid = (first != second) & ((images[first] == images[second]) == (task == SAME_IMAGE))
    pairs = Questions(np.full(len(first), task), first, second)[valid]
    return pairs[np.unique(pairs.keys(), return_index=True)[1]]


def _spread(ranked: Questions, quotas: dict[int, float], count: int) -> Questions:
    """Go down the ranking, passing over items already used; in a small study, go down it again."""
    rows = list(zip(ranked.task.tolist(), ranked.first.tolist(), ranked.second.tolist(), strict=True))
    chosen: dict[int, None] = {}
    before = -1
    while before < len(chosen) < count:
        before, used = len(chosen), set[int]()
        for at, (task, first, second) in enumerate(rows):
            if first in used or second in used or at in chosen or quotas[task] <= 0:
                continue
            chosen[at] = None
            quotas[task] -= 1
            used |= {first, second} - {-1}
            if len(chosen) == count:
                break
    return ranked[np.array(list(chosen), dtype=int)]
