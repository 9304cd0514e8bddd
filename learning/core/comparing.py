"""Run several methods on several simulated worlds, and sum up their curves."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from learning.core.answers import Answers
from learning.core.simulation import Design, Method, fit_in, spearman
from learning.core.worlds import World
from learning.results import Curve, SimulationResult


def compare(
    methods: Mapping[str, tuple[Method, Design]],
    worlds: Callable[[int], World],
    seeds: Sequence[int],
    target: float,
    progress: Callable[[float, str], None] = lambda *_: None,
) -> SimulationResult:
    """Run every method on one world for each seed. A band runs from the lowest seed to the highest."""
    runs: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    alone = []
    for done, seed in enumerate(seeds):
        world = worlds(seed)
        if world.features.groups and np.ptp(scores := fit_in(world, Answers.of([])).scores) > 0:
            alone.append(spearman(scores, world.truth))
        for at, (name, (method, design)) in enumerate(methods.items()):
            points = []
            for paid, scores in method(world, design, np.random.default_rng([seed, *name.encode()])):
                points.append((paid, spearman(scores, world.truth)))
                part = (at + paid / design.budget) / len(methods)
                progress((done + part) / len(seeds), f"Simulating {name}, run {done + 1} of {len(seeds)}")
            runs[name].append(np.array(points).T)
    curves = {name: _summary(each) for name, each in runs.items()}
    return {
        "target": target,
        "answers_to_target": {
            name: answers_to_target(c["answers"], c["mean"], target) for name, c in curves.items()
        },
        "answers_to_target_by_seed": {
            name: [answers_to_target(run[0], run[1], target) for run in each] for name, each in runs.items()
        },
        "encoder_alone": float(np.mean(alone)) if alone else None,
        "curves": curves,
    }


def _summary(runs: list[np.ndarray]) -> Curve:
    answers = np.unique(np.concatenate([run[0] for run in runs]))
    values = np.array([np.interp(answers, *run) for run in runs])
    mean, low, high = np.round([values.mean(0), values.min(0), values.max(0)], 5).tolist()
    return Curve(answers=answers.round(1).tolist(), mean=mean, low=low, high=high)


def answers_to_target(answers: Any, values: Any, target: float) -> int | None:
    """Find where the curve first reaches the target, between its points. None if it never does."""
    if not (reached := np.flatnonzero(np.asarray(values) >= target)).size:
        return None
    span = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return round(float(np.interp(target, values[span], answers[span])))
