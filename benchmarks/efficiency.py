"""Answers needed to reach Spearman 0.90 on 500 Flickr8k-Expert items, with simulated annotators.

    python -m benchmarks.efficiency [--seeds 5] [--tuning] [--processes N] [--chart PATH] [SET ...]

In `held_out` and `latent` the truth is independent of the answers. `held_out` answers from two of an item's ratings
and scores against the third, and `latent` is the noise model of `simulate`.

Settings were chosen with --tuning, on folds 0 and 1 and seeds from 0. Reported figures use the images of
folds 2 to 4, and seeds from 100.
"""

import argparse
import base64
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from analysis.drawing import svg_address
from benchmarks import flickr
from learning.charts import simulation_chart
from learning.core import simulation
from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.comparing import compare
from learning.core.features import Features, make_features
from learning.core.ranker import Fit
from learning.core.selection import Pool
from learning.core.simulation import Design, Method, Steps
from learning.core.worlds import NoisyWorld, RatedWorld, World
from learning.results import SimulationResult

ITEMS, TARGET = 500, 0.9
#: One rating is so noisy a truth that no method gains much over 0.03 on the encoder alone, so the target is a gain.
HELD_OUT_GAIN = 0.02
#: In points of the scale, for one sd of the encoder's match. Chosen with --tuning.
MATCH_WEIGHT = 0.1
SETS = ["main", "hard", "held_out", "latent", "no_encoder", "shuffled", "careless"]
# Ratings and comparisons took about equally long for Minni et al.'s eight people, so every answer costs 1.
EVERY_TASK, PAIRS = {RATING: 1.0, CROSS_PAIR: 1.0, SAME_IMAGE: 1.0}, {CROSS_PAIR: 1.0, SAME_IMAGE: 1.0}


@cache
def _data() -> tuple[Any, Any]:
    items = flickr.expert_items()
    return items, flickr.reference_vectors(items)


def world(kind: str, tuning: bool, seed: int) -> World:
    (items, vectors), rng = _data(), np.random.default_rng(seed)
    ratings = items[flickr.RATINGS].to_numpy(float)
    eligible = ((items.fold < 2) == tuning) & (ratings.mean(1) >= (2 if kind == "hard" else 1))
    drawn = rng.choice(np.flatnonzero(eligible), ITEMS, replace=False)
    features = make_features(vectors.take(rng.permutation(drawn) if kind == "shuffled" else drawn))
    images = vectors.take(drawn).parts["image"].rows
    if kind == "latent":
        return NoisyWorld.draw(features, images, (1, 5), True, rng)
    if kind == "held_out":
        # The file's ratings are sorted within a row, so a column is not a fair draw.
        mixed = rng.permuted(ratings[drawn], axis=1)
        return RatedWorld(
            features=features, images=images, truth=mixed[:, 0], ratings=mixed[:, 1:], scale=(1, 4)
        )
    return RatedWorld(
        features=Features.none(ITEMS) if kind == "no_encoder" else features,
        images=images,
        truth=ratings[drawn].mean(1).round(9),
        ratings=ratings[drawn],
        scale=(1, 4),
        careless=2 if kind == "careless" else 0,
    )


def closest_scores(world: World, design: Design, rng: np.random.Generator) -> Steps:
    """The same ranker, asking the pairs not yet asked whose scores are closest, no item twice a round."""

    def choose(fit: Fit, pool: Pool, count: int, rng: np.random.Generator) -> Questions:
        order = np.argsort(fit.scores + 1e-9 * rng.random(ITEMS))
        first, second = np.hstack([(order[:-step], order[step:]) for step in range(1, 6)])
        pairs = Questions(
            np.where(pool.images[first] == pool.images[second], SAME_IMAGE, CROSS_PAIR), first, second
        )
        gaps = np.where(
            np.isin(pairs.keys(), pool.asked.keys()), np.inf, fit.scores[second] - fit.scores[first]
        )
        chosen, used = list[int](), set[int]()
        for at in np.argsort(gaps):
            if len(chosen) < count and used.isdisjoint(pair := (first[at], second[at])):
                chosen.append(at)
                used.update(pair)
        return pairs[np.array(chosen)]

    steps = simulation.rounds(world, design, rng, choose)
    return ((design.paid_for(len(answers)), fit.scores) for answers, fit in steps)


def ratings_plus_match(world: World, design: Design, rng: np.random.Generator) -> Steps:
    """Plain mean ratings plus a fixed multiple of the encoder's match, with no ranker and no audit."""
    match = world.features.matrix[:, 0].numpy()
    return ((paid, means + MATCH_WEIGHT * match) for paid, means in simulation.ratings(world, design, rng))


def methods(kind: str) -> dict[str, tuple[Method, Design]]:
    """Each has about the budget that it needs to pass the target."""
    enough = {"main": 1000, "hard": 2000, "held_out": 500, "latent": 1000}.get(kind, 1500)
    enough_ratings = {"held_out": 500, "latent": 1250}.get(kind, 2500)
    chosen: dict[str, tuple[Method, Design]] = {
        "active": (simulation.active, Design(enough, EVERY_TASK)),
        "ratings_with_encoder": (simulation.ratings_with_encoder, Design(enough_ratings, EVERY_TASK)),
    }
    if kind in ("main", "hard", "held_out", "latent"):
        chosen["ratings_plus_match"] = (ratings_plus_match, Design(enough_ratings, EVERY_TASK))
    if kind in ("main", "hard"):
        chosen |= {
            "active_pairs": (simulation.active, Design(enough, PAIRS)),
            "random": (simulation.random, Design(enough + 1000, {CROSS_PAIR: 1.0, RATING: 1.0})),
            "random_pairs": (simulation.random, Design(enough + 1000, {CROSS_PAIR: 1.0})),
            "closest_scores": (closest_scores, Design(enough + 250, PAIRS)),
            "ratings": (simulation.ratings, Design(3000, EVERY_TASK)),
        }
    return chosen | {"random_bradley_terry": (simulation.random_bradley_terry, Design(4500, PAIRS))}


def target(kind: str, tuning: bool, seeds: range) -> float:
    if kind != "held_out":
        return TARGET
    worlds = (world(kind, tuning, seed) for seed in seeds)
    alone = [
        simulation.spearman(simulation.fit_in(each, Answers.of([])).scores, each.truth) for each in worlds
    ]
    return round(float(np.mean(alone)) + HELD_OUT_GAIN, 3)


def run(tuning: bool, seeds: range, job: tuple[str, str]) -> SimulationResult:
    torch.set_num_threads(1)
    threadpool_limits(1)
    kind, name = job
    return compare(
        {name: methods(kind)[name]}, partial(world, kind, tuning), seeds, target(kind, tuning, seeds)
    )


def describe(kind: str, name: str, result: SimulationResult) -> str:
    curve = result["curves"][name]
    counts = [count for count in (250, 500, 1000) if count <= curve["answers"][-1]]
    along = ", ".join(f"{count}: {np.interp(count, curve['answers'], curve['mean']):.3f}" for count in counts)
    return (
        f"{kind:<11}{name:<22}to {result['target']}: {result['answers_to_target'][name]}, by seed "
        f"{result['answers_to_target_by_seed'][name]}; at {along}; alone {result['encoder_alone']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--chart", type=Path, help="where to draw the main set's curves, as SVG")
    options = parser.parse_args()
    first = 0 if options.tuning else 100
    jobs = [(kind, name) for kind in options.sets for name in methods(kind)]
    curves = {}
    with ProcessPoolExecutor(options.processes) as pool:
        results = pool.map(partial(run, options.tuning, range(first, first + options.seeds)), jobs)
        for (kind, name), result in zip(jobs, results, strict=True):
            print(describe(kind, name, result), flush=True)
            if kind == "main":
                curves[name] = result["curves"][name]
                chart: SimulationResult = {**result, "curves": curves}
    if options.chart:

        def draw(axes: Any) -> None:
            simulation_chart(chart, axes)
            axes.set_xlim(0, 2500)

        options.chart.write_bytes(base64.b64decode(svg_address(draw).partition(",")[2]))


if __name__ == "__main__":
    main()
