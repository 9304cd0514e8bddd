"""Line up two judges' answers: one annotator's with another's, or an annotator's with the truth."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from analysis.stats.judgments import Judgments

MIN_SHARED = 10
# Beyond these, couples and pairs of items are sampled, which bounds time and memory.
MAX_COUPLES, MAX_COUPLE_POINTS, MAX_SHARED, MAX_DERIVED = 2500, 30_000, 1_000_000, 300_000


@dataclass(frozen=True)
class Pairing:
    """Terms in which two judges, a couple, gave a value for the same thing. Sorted by couple."""

    couple: np.ndarray
    first: np.ndarray
    second: np.ndarray
    #: The answers that each term rests on.
    answers: tuple[np.ndarray, ...]
    #: A term's truth, or its difference in truth.
    truth: np.ndarray
    #: A row for each couple, with its one or two annotators.
    members: np.ndarray
    note: str = ""

    @property
    def couples(self) -> int:
        return len(self.members)

    def pooled(self) -> "Pairing":
        """Treat all the terms as one couple's, for designs in which no real couple has enough."""
        return replace(self, couple=np.zeros_like(self.couple), members=self.members[:1])


def between_annotators(judgments: Judgments, seed: int = 0, *, pooling: bool = False) -> Pairing:
    """Pair every two annotators who share enough questions; or, for `pooling`, who share any comparison."""
    for_a_comparison = 1 if judgments.compared else 2
    fewest = for_a_comparison if pooling else MIN_SHARED
    if (np.bincount(judgments.annotator) >= fewest).sum() < 2:
        none = np.zeros(0, dtype=int)
        return Pairing(none, np.zeros(0), np.zeros(0), (none, none), np.zeros(0), none.reshape(0, 2))
    place = (judgments.annotator, judgments.question)
    # One more than each answer's index, since a sparse matrix cannot hold a zero.
    index = sparse.csr_array((np.arange(len(judgments.value), dtype=np.int32) + 1, np.array(place, np.int32)))
    gave = (index > 0).astype(np.int32)
    busy = np.flatnonzero(gave.sum(1) >= fewest)
    shared = sparse.triu(gave[busy] @ gave[busy].T, 1).tocoo()
    enough = shared.data >= fewest
    members = np.column_stack([busy[shared.row[enough]], busy[shared.col[enough]]])
    order = np.lexsort(members.T[::-1])
    limit = max(int(MAX_SHARED / shared.data[enough].mean()), 45) if enough.any() else 0
    if not pooling:
        limit = min(limit, MAX_COUPLES, max(MAX_COUPLE_POINTS // len(judgments.points), 435))
    note = ""
    if len(members) > limit:
        note = f"on a seeded sample of {limit:,} of the {len(members):,} pairs of annotators"
        order = order[np.sort(np.random.default_rng(seed).choice(len(order), limit, replace=False))]
    members = members[order]
    one, other = (index[members[:, side]].multiply(gave[members[:, 1 - side]]).tocsr() for side in (0, 1))
    one.sort_indices()
    other.sort_indices()
    first, second = one.data - 1, other.data - 1
    couple = np.repeat(np.arange(len(members)), np.diff(one.indptr))
    values, truth = judgments.value, judgments.truth[judgments.question[first]]
    return Pairing(couple, values[first], values[second], (first, second), truth, members, note)


def with_truth(judgments: Judgments, fewest: int = MIN_SHARED) -> Pairing:
    """Pair each annotator who answered enough questions of known truth with that truth, as the second value."""
    truth = judgments.truth[judgments.question]
    known = np.isfinite(truth)
    counts = np.bincount(judgments.annotator, known)
    rows = np.flatnonzero(known & (counts[judgments.annotator] >= fewest))
    rows = rows[np.lexsort((judgments.question[rows], judgments.annotator[rows]))]
    members, couple = np.unique(judgments.annotator[rows], return_inverse=True)
    second = np.sign(truth[rows]) if judgments.compared else truth[rows]
    return Pairing(couple, judgments.value[rows], second, (rows,), truth[rows], members[:, None])


def every_two(group: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray, bool]:
    """List every two places that are in one group, the earlier first, and say whether they are only a sample.

    `group` is sorted and numbered from 0.
    """
    sizes = np.bincount(group)
    starts, pairs = np.cumsum(sizes) - sizes, sizes * (sizes - 1) // 2
    quota = MAX_DERIVED if pairs.sum() <= MAX_DERIVED else max(MAX_DERIVED // len(sizes), 1)
    whole = (pairs <= quota)[group]

    after = ((starts + sizes)[group] - np.arange(len(whole)) - 1) * whole
    a = np.repeat(np.arange(len(whole)), after)
    b = a + 1 + np.arange(len(a)) - np.repeat(np.cumsum(after) - after, after)

    rng = np.random.default_rng(seed)
    sampled = np.repeat(np.flatnonzero(pairs > quota), quota)
    one = rng.integers(sizes[sampled])
    other = (one + rng.integers(1, sizes[sampled])) % sizes[sampled]
    a = np.concatenate([a, starts[sampled] + np.minimum(one, other)])
    b = np.concatenate([b, starts[sampled] + np.maximum(one, other)])
    return a, b, len(sampled) > 0


def as_comparisons(ratings: Pairing, seed: int = 0) -> Pairing:
    """Turn each couple's ratings into comparisons of every two items, the earlier in the file as `a`."""
    a, b, sampled = every_two(ratings.couple, seed)
    notes = [ratings.note, f"on a seeded sample of {len(a):,} pairs of items" if sampled else ""]
    return Pairing(
        couple=ratings.couple[a],
        first=np.sign(ratings.first[a] - ratings.first[b]),
        second=np.sign(np.round(ratings.second[a] - ratings.second[b], 9)),
        answers=tuple(answers[side] for answers in ratings.answers for side in (a, b)),
        truth=ratings.truth[a] - ratings.truth[b],
        members=ratings.members,
        note="; ".join(filter(None, notes)),
    )
