"""Choose the next batch of questions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from learning.core.answers import RATING, Questions
from learning.core.candidates import candidates
from learning.core.information import Aim, GainEstimator
from learning.core.ranker import Fit

CANDIDATES_PER_QUESTION = 240
#: While the comparison graph has islands, one question in this many joins two of them.
BRIDGE_EVERY = 5


def _none() -> Questions:
    return Questions.of([])


@dataclass(frozen=True)
class Pool:
    """What may be asked."""

    #: Each item's image as a number, or -1 if the item cannot be shown.
    images: np.ndarray
    #: The tasks allowed, each with the seconds that one answer takes.
    seconds: Mapping[int, float]
    aim: Aim = field(default_factory=Aim)
    #: Dealt, and not yet answered.
    pending: Questions = field(default_factory=_none)
    #: Answered. These pairs are asked again only when nothing new is left.
    asked: Questions = field(default_factory=_none)
    #: Audit pairs, which must stay out of training.
    barred: Questions = field(default_factory=_none)


def select_questions(
    fit: Fit, pool: Pool, count: int, rng: np.random.Generator, *, spare: int = 0
) -> Questions:
    """Choose up to `count` questions, most information a second first. No item recurs while others are left.

    After them come enough others for every task to have `spare`, for annotators who must meet that task.
    """
    estimator = GainEstimator.of(fit, pool.aim, pool.pending)
    islands = Questions.join(pool.asked, pool.pending).islands(len(pool.images))
    priority = estimator.gains(Questions.ratings(np.arange(len(islands)))) + 1e-12
    # An item on a small island must turn up among the candidates, however little else it has to teach.
    stranded = (islands >= 0) & (islands != np.bincount(islands[islands >= 0], minlength=1).argmax())
    priority = np.where(stranded, np.maximum(priority, priority.mean()), priority)
    barred = np.concatenate([pool.barred.keys(), pool.pending.keys()])
    found, rates = [_none()], [np.zeros(0)]
    for task, seconds in pool.seconds.items():
        some = candidates(task, fit.scores, pool.images, priority, CANDIDATES_PER_QUESTION * count, rng)
        if len(some := some[~np.isin(some.keys(), barred)]):
            found.append(some)
            rates.append(estimator.gains(some) / seconds)
    ranked = Questions.join(*found)
    repeats = np.isin(ranked.keys(), pool.asked.keys()) & (ranked.task != RATING)
    ranked = ranked[np.lexsort((-np.concatenate(rates), repeats))]

    chosen = _batch(ranked, islands, count)
    for task in pool.seconds:
        if (short := spare - int((ranked.task[chosen] == task).sum())) > 0:
            rest = np.setdiff1d(np.flatnonzero(ranked.task == task), chosen)
            chosen = np.concatenate([chosen, rest[_batch(ranked[rest], 0 * islands, short)]])
    return ranked[chosen]


def _batch(ranked: Questions, islands: np.ndarray, count: int) -> np.ndarray:
    """Go down the ranking, passing over items already used; in a small study, go down it again."""
    first, second = ranked.first.tolist(), ranked.second.tolist()
    one, other = islands[ranked.first], islands[ranked.second]
    crossing = np.flatnonzero((ranked.second >= 0) & (one != other) & (np.minimum(one, other) >= 0))
    joined = DisjointSet({*one[crossing], *other[crossing]})
    chosen: dict[int, None] = {}
    used: set[int] = set()

    def fresh(places: Iterator[int]) -> Iterator[int]:
        return (at for at in places if first[at] not in used and second[at] not in used and at not in chosen)

    best = fresh(iter(range(len(ranked))))
    bridges = fresh(at for at in crossing.tolist() if not joined.connected(one[at], other[at]))
    while len(chosen) < min(count, len(ranked)):
        at = next(bridges, None) if len(chosen) % BRIDGE_EVERY == 1 else None
        if at is None and (at := next(best, None)) is None:
            used.clear()
            best = fresh(iter(range(len(ranked))))
            continue
        chosen[at] = None
        used.update({first[at], second[at]} - {-1})
        if second[at] >= 0 and one[at] in joined and other[at] in joined:
            joined.merge(one[at], other[at])
    return np.array(list(chosen), dtype=int)
