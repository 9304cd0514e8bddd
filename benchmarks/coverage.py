"""How often the report's 95% intervals hold the truth, and its tests reject a true null.

python -m benchmarks.coverage [STUDIES_A_CASE] [FIRST_SEED]
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import choix
import krippendorff
import numpy as np
from scipy.optimize import brentq
from threadpoolctl import threadpool_limits

from analysis.report.agreement import ComparisonStatistics, RatingStatistics
from analysis.report.evidence import gather
from analysis.report.plain import plain
from analysis.report.reliability import reliability_hypothesis
from analysis.report.systems import leaderboards
from analysis.report.time import time_hypothesis
from benchmarks import crowds

# Annotators, questions a task, answers a question.
CASES = {
    "8 dense": (8, 30, 8),
    "30 dense": (30, 30, 30),
    "8 sparse": (8, 80, 3),
    "30 sparse": (30, 300, 3),
    "8 on 10 questions": (8, 10, 8),
}


def true_figures() -> dict[str, float]:
    """From 10,000 fresh pairs of annotators with 300 fresh questions each, at the care that equalises κ."""
    rng, shape = np.random.default_rng(0), (10_000, 300)
    people, who = crowds.People.draw(2 * shape[0], rng), np.arange(2 * shape[0]).reshape(2, -1, 1)
    systems, quality = crowds.draw_items(shape, rng)
    ratings = np.stack([people.rate(each, systems, quality, rng) for each in who])
    # Two rated items are two independent draws, so each is set against the next question's.
    agree = np.prod(np.sign(ratings[:, 0] - np.roll(ratings[:, 0], 1, -1)), axis=0)
    dropped = agree.sum(1) / np.abs(agree).sum(1)

    def compare(care: float) -> np.ndarray:
        noise = np.random.default_rng(1)
        return np.stack(
            [np.sign(np.subtract(*people.see(each, systems, quality, care, noise))) for each in who]
        )

    care = brentq(lambda care: compare(care).prod(0).mean() - dropped.mean(), 0.5, 20, xtol=1e-3)
    choices = compare(care)
    winner, loser = np.where(choices[0] > 0, systems, systems[::-1])
    strengths = choix.ilsr_pairwise_dense(
        np.bincount(4 * winner.ravel() + loser.ravel(), minlength=16).reshape(4, 4).astype(float)
    )
    first = ratings[:, 0, :, :100].reshape(2, -1)
    means = [ratings[0][systems == system].mean() for system in (0, 3)]
    return {
        "care": care,
        "alpha": krippendorff.alpha(first, level_of_measurement="ordinal"),
        "pearson": float(np.mean([np.corrcoef(*pair)[0, 1] for pair in ratings[:, 0].swapaxes(0, 1)])),
        "comparison_kappa": choices.prod(0).mean(),
        "averaged": dropped.mean(),
        "pooled": agree.sum() / np.abs(agree).sum(),
        "coin_toss": agree.mean(),
        "strength_gap": strengths[3] - strengths[0],
        "rating_gap": means[1] - means[0],
    }


def one_study(size: tuple[int, int, int], truth: dict[str, float], seed: int) -> dict[str, bool | None]:
    rows, saving = crowds.study(*size, truth["care"], np.random.default_rng([seed, *size]))
    evidence = gather(rows)
    rating, comparing = RatingStatistics(evidence, "rating"), ComparisonStatistics(evidence, "same_image")
    time = time_hypothesis(evidence, "same_image", 1)
    reliable = plain(reliability_hypothesis(rating, comparing, 0.1))
    boards, rating_kappa = plain(leaderboards(evidence)), truth[reliable["method"].split()[0]]

    def holds(interval: Any, value: float) -> bool | None:
        return None if interval is None else bool(interval[0] <= value <= interval[1])

    def rejects(p: float | None) -> bool | None:
        return None if p is None else p < 0.05

    def pair(board: str, better: str, worse: str) -> dict[str, Any]:
        for each in boards[board]["pairs"]:
            if {each["first"], each["second"]} == {better, worse}:
                flip = each["first"] == worse and each["ci95"]
                return each | {"ci95": (-each["ci95"][1], -each["ci95"][0])} if flip else each
        return {"ci95": None, "p_two_sided": None}

    dropped, tossed, dense = reliable["ties_dropped"], reliable["ties_as_coin_tosses"], size[0] == size[2]
    return {
        "α, ratings": holds(rating.pooled()["krippendorff_alpha"].ci95, truth["alpha"]),
        "α, comparisons": holds(comparing.pooled()["order_free_alpha"].ci95, truth["comparison_kappa"]),
        "κ, comparisons": holds(dropped["comparison_kappa"]["ci95"], truth["comparison_kappa"]),
        "κ, ratings as comparisons": holds(dropped["rating_kappa"]["ci95"], rating_kappa),
        "Gain in κ, coin tosses": holds(
            tossed["kappa_gain"]["ci95"], truth["comparison_kappa"] - truth["coin_toss"]
        ),
        "Inter-rater Pearson": holds(rating.inter_rater()["pearson"].ci95, truth["pearson"])
        if dense
        else None,
        "Seconds saved, these questions": holds(time.mean_saving.test.ci95, saving),
        "Seconds saved, new questions": holds(time.seconds_saved_on_new_questions.ci95, 0),
        "Bradley–Terry difference": holds(pair("comparisons", "s3", "s0")["ci95"], truth["strength_gap"]),
        "Mean rating difference": holds(pair("ratings", "s3", "s0")["ci95"], truth["rating_gap"]),
        "Null rejected: Hypothesis 2, ties dropped": rejects(dropped["p_two_sided"]),
        "Null rejected: two equal systems": rejects(pair("comparisons", "s1", "s0")["p_two_sided"]),
    }


def main(studies: int = 1000, first_seed: int = 10_000) -> None:
    truth, table = true_figures(), defaultdict(list)
    print({name: round(float(value), 4) for name, value in truth.items()}, file=sys.stderr)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for size in CASES.values():
            seeds = range(first_seed, first_seed + studies)
            results = list(pool.map(partial(one_study, size, truth), seeds, chunksize=10))
            for name in results[0]:
                given = [bool(each[name]) for each in results if each[name] is not None]
                count = f" (of {len(given)})" * (len(given) < 0.98 * studies)
                table[name].append(f"{100 * np.mean(given):.1f}{count}" if given else "–")
    print("| % of studies |", " | ".join(CASES), "|\n|---|" + "---|" * len(CASES))
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
