"""`learning_curve`: ratings against comparisons, at equal numbers of labels."""

from dataclasses import replace

import numpy as np

from learning.core import labels
from learning.core.answers import Answers
from learning.core.experiments.setup import UNTRAINED, Setup
from learning.core.experiments.uncertainty import ImageJackknife, bounded_summary, summary
from learning.core.labels import TooFewLabels
from learning.recipes import RANKER
from learning.results import AtLabels, Measurements

SHARES, MORE_COMPARISONS = (0.1, 0.25, 0.5, 0.75, 1.0), (2.0, 5.0)
#: The recipe that learns from ratings, and the one that learns from comparisons.
MODELS = {"network": ("regression", "comparative"), RANKER: (RANKER, RANKER)}


def learning_curve(setup: Setup) -> Measurements:
    training, test, held_out = setup.first_fold()
    means, given = labels.mean_ratings(training.answers), labels.preferences(training.answers)
    # People's own comparisons are used where there are as many as the curve's shared part needs.
    derived = len(given) < len(means)
    whole = len(means) if held_out.lead == "tau_c" and len(means) else len(given)
    figure, jackknife = held_out.lead, ImageJackknife(held_out, setup.seed)
    if not held_out.sizes[figure]:
        return {"figures": []}

    def draw(kind: str, count: int, run: int) -> Answers:
        rng = np.random.default_rng([setup.seed, run])
        if kind == "comparisons" and derived:
            return labels.random_comparisons(means, training.images, count, rng)
        return labels.sample(means if kind == "ratings" else given, count, rng)

    plan = [
        (model, kind, recipe, share)
        for model, recipes in MODELS.items()
        for kind, recipe in zip(("ratings", "comparisons"), recipes, strict=True)
        if recipe in setup.recipes
        for share in (SHARES + MORE_COMPARISONS if kind == "comparisons" else SHARES)
    ]
    tables, points = {}, list[AtLabels]()
    for at, (model, kind, recipe, share) in enumerate(plan):
        count = round(share * whole)
        label = f"{recipe} on {count:,} {kind}"
        drawn = [draw(kind, count, run) for run in range(setup.runs)]
        if not count or len(drawn[0]) < count:
            continue
        sides = [replace(training, answers=each, ties=False) for each in drawn]
        runs = [
            setup.scores(label, side, test, setup.seed + run, at / len(plan), recipe)
            for run, side in enumerate(sides)
        ]
        if label not in setup.failures:
            tables[model, kind, count] = jackknife.table(figure, [each for each in runs if each is not None])
            found = bounded_summary(tables[model, kind, count], figure)
            points.append(
                {"model": model, "recipe": recipe, "kind": kind, "k": share, "labels": count, **found}
            )
    if not any(point["value"] is not None for point in points):
        raise TooFewLabels("has too few labels for a learning curve of regression, comparative or ranker")
    rows = []
    for name in UNTRAINED:
        scores = setup.scores(name, training, test, setup.seed, 1)
        rows.append(row := setup.row(name))
        if scores is not None:
            row[figure] = bounded_summary(jackknife.table(figure, [scores]), figure)
    return {
        "figures": [figure],
        "training_items": len(training.images),
        "test_items": int(test.sum()),
        "n": held_out.sizes,
        "comparisons_from_ratings": derived,
        "rows": rows,
        "points": points,
        "gaps": [
            {"model": model, "labels": count, **summary(table - tables[model, "comparisons", count])}
            for (model, kind, count), table in tables.items()
            if kind == "ratings" and (model, "comparisons", count) in tables
        ],
    }
