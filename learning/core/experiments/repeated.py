"""`recipes` and `same_image`: several runs of each recipe, with one fifth fixed as the test set."""

from collections.abc import Iterable
from itertools import combinations, product

from learning.core.experiments.setup import COSINE, UNTRAINED, Setup
from learning.core.experiments.uncertainty import ImageJackknife, bounded_summary, student, summary
from learning.core.scorers.descent import NETWORKS
from learning.recipes import FIGURE_NAMES
from learning.results import Difference, FigureName, Measurements


def repeated_runs(setup: Setup, figures: Iterable[FigureName] = FIGURE_NAMES) -> Measurements:
    training, test, held_out = setup.first_fold()
    figures = [name for name in figures if held_out.sizes[name]]
    jackknife, names = ImageJackknife(held_out, setup.seed), [*UNTRAINED, *setup.recipes]
    tables, rows = {}, []
    for at, name in enumerate(names if figures else ()):
        # The others draw next to nothing at random, and their runs would differ by rounding alone.
        runs = setup.runs if name in NETWORKS else 1
        scores = [
            setup.scores(name, training, test, setup.seed + run, (at + run / runs) / len(names))
            for run in range(runs)
        ]
        rows.append(row := setup.row(name))
        if name not in setup.failures:
            found = [each for each in scores if each is not None]
            tables[name] = {
                each: jackknife.table(each, found).repeat(setup.runs // runs, 0) for each in figures
            }
            for figure, table in tables[name].items():
                row[figure] = bounded_summary(table, figure)
    differences: list[Difference] = []
    for figure, (second, first) in product(figures, combinations(tables, 2)):
        if second != COSINE:
            ours, theirs = tables[first][figure], tables[second][figure]
            gap, t_test = summary(ours - theirs), student(ours[:, 0], theirs[:, 0])
            differences.append(
                {"figure": figure, "first": first, "second": second, "difference": gap, **t_test}
            )
    return {
        "figures": figures,
        "training_items": len(training.images),
        "test_items": int(test.sum()),
        "n": held_out.sizes,
        "rows": rows,
        "differences": differences,
    }


def same_image_runs(setup: Setup) -> Measurements:
    return repeated_runs(setup, ["same_image_accuracy"])
