"""Signs that an annotator was not attending. They are grounds to look, never to exclude unseen."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

FEWEST_ANSWERS, FEWEST_ANNOTATORS = 10, 5
FAST_SECONDS, FAST_SHARE, FAR_Z = 1.0, 1 / 3, 3.0


def circular_triples(
    annotator: np.ndarray, winner: np.ndarray, loser: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By annotator: triples of items ordered in a circle, and all triples with three strict preferences."""
    width = int(max(winner.max(initial=0), loser.max(initial=0))) + 1
    nodes, ends = np.unique(annotator * width + np.stack([winner, loser]), return_inverse=True)
    beats = sparse.csr_array((np.ones(len(winner)), tuple(ends.reshape(2, -1))), shape=(len(nodes),) * 2)
    two_steps = beats @ beats
    circular, ordered = (
        np.bincount(nodes // width, two_steps.multiply(last).sum(1)) for last in (beats.T, beats)
    )
    return circular / 3, circular / 3 + ordered


def too_fast(annotator: np.ndarray, task: np.ndarray, seconds: np.ndarray) -> pd.DataFrame:
    """By annotator: their median time, its share of everyone's on the same tasks, and `flagged`."""
    frame = pd.DataFrame({"who": annotator, "task": task, "seconds": seconds}).dropna()
    frame["share"] = frame["seconds"] / frame.groupby("task")["seconds"].transform("median")
    table = frame.groupby("who").agg(
        n=("seconds", "size"), seconds=("seconds", "median"), share=("share", "median")
    )
    quick = (table["seconds"] < FAST_SECONDS) | (table["share"] < FAST_SHARE)
    return table.assign(flagged=quick & (table["n"] >= FEWEST_ANSWERS))


def far_from_the_rest(
    annotator: np.ndarray, task: np.ndarray, question: np.ndarray, value: np.ndarray
) -> pd.DataFrame:
    """By annotator: their distance from others' mean answer, as a multiple of the usual one, and `flagged`."""
    frame = pd.DataFrame({"who": annotator, "task": task, "question": question, "value": value})
    by_question = frame.groupby("question")["value"]
    others = (by_question.transform("sum") - value) / (by_question.transform("size") - 1).replace(0, np.nan)
    frame["distance"] = (others - value).abs()
    frame["distance"] /= frame.groupby("task")["distance"].transform("mean")
    frame = frame.dropna()
    table = frame.groupby("who").agg(n=("distance", "size"), distance=("distance", "mean"))
    table = table[table["n"] >= FEWEST_ANSWERS]
    if len(table) < FEWEST_ANNOTATORS:
        return table.assign(flagged=False).iloc[:0]
    # Someone with few answers strays further by chance, so their bar is higher.
    between = stats.median_abs_deviation(table["distance"], scale="normal")
    bar = FAR_Z * np.maximum(between, frame["distance"].std() / np.sqrt(table["n"]))
    return table.assign(flagged=table["distance"] - table["distance"].median() > bar + 1e-9)
