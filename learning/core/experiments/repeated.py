"""`recipes` and `same_image`: several runs of each recipe, with one fifth fixed as the test set."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from learning.core.experiments.setup import COSINE, UNTRAINED, Setup
from learning.core.experiments.uncertainty import ImageJackknife, bounded, student, summary
from learning.core.measures import FIGURES
from learning.core.scorers.descent import NETWORKS


def repeated_runs(setup: Setup, figures: Sequence[str] = FIGURES) -> dict[str, Any]:
    test = setup.draw_folds() == 0
    training, held_out = setup.data.take(np.flatnonzero(~test)), setup.held_out(test)
    figures = [name for name in figures if held_out.sizes[name]]
    jackknife, names = ImageJackknife(held_out, setup.seed), [*UNTRAINED, *setup.recipes]
    tables = {}
    for at, name in enumerate(names if figures else ()):
        # The others draw next to nothing at random, and their runs would differ by rounding alone.
        runs = setup.runs if name in NETWORKS else 1
        scores = [
            setup.scores(name, training, test, setup.seed + run, (at + run / runs) / len(names))
            for run in range(runs)
        ]
        if name not in setup.failures:
            found = [each for each in scores if each is not None]
            tables[name] = {
                each: jackknife.table(each, found).repeat(setup.runs // runs, 0) for each in figures
            }
    rows = [
        {"name": name, "trained": name not in UNTRAINED, "reason": setup.failures.get(name, "")}
        | {figure: bounded(summary(table), figure) for figure, table in tables.get(name, {}).items()}
        for name in names
    ]
    differences = [
        {"figure": figure, "first": first, "second": second}
        | {"difference": summary(ours[figure] - theirs[figure])}
        | student(ours[figure][:, 0], theirs[figure][:, 0])
        for figure in figures
        for (second, theirs), (first, ours) in combinations(tables.items(), 2)
        if second != COSINE
    ]
    return {
        "figures": figures,
        "training_items": len(training.images),
        "test_items": int(test.sum()),
        "n": held_out.sizes,
        "rows": rows,
        "differences": differences,
    }


def same_image_runs(setup: Setup) -> dict[str, Any]:
    return repeated_runs(setup, ["same_image_accuracy"])
