"""How well trained scorers agree with Flickr8k-Expert's experts, on images that they never saw."""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.flickr import RATINGS, expert_items, expert_setup
from learning.core import labels
from learning.core.answers import Answers, Questions
from learning.core.experiments.curves import learning_curve
from learning.core.experiments.folds import cross_validate
from learning.core.experiments.setup import CENTRED_COSINE, Setup
from learning.recipes import RANKER, RECIPES
from learning.results import FigureName

SHOWN: tuple[FigureName, ...] = ("tau_c", "tau_c_flat", "spearman", "same_image_accuracy")


def show(name: str, figures: list[Any]) -> None:
    print(f"{name:<44}", *(f"{each:.4f}" if each is not None else "     -" for each in figures), flush=True)


def fold_means(setup: Setup, scores: np.ndarray) -> list[float]:
    folds = [setup.held_out(setup.folds == fold) for fold in np.unique(setup.folds)]
    return [float(np.mean([each.figure(name, scores) for each in folds])) for name in SHOWN]


def scored(setup: Setup, recipe: str, training: labels.Labelled, test: np.ndarray, seed: int) -> np.ndarray:
    if (scores := setup.scores(recipe, training, test, seed, 0)) is None:
        raise RuntimeError(setup.failures)
    return scores


def five_fold() -> None:
    result = cross_validate(expert_setup([*RECIPES]))
    print("Chosen inside the training folds:", result["best"], "\nColumns:", *SHOWN)
    for row in result["rows"]:
        show(row["name"], [row[name]["value"] for name in SHOWN])
        show("  folds 2 to 4", [np.array(row[name]["folds"][2:]).mean() for name in SHOWN])
        show(
            f"  {result['n_new_captions']['tau_c']} items with new captions",
            [*map(row["new_captions"].get, SHOWN)],
        )


def new_captions() -> None:
    """Each item is scored by a model that saw neither its image nor its caption."""
    setup = expert_setup([])
    fifth = (
        np.random.default_rng(0).permutation(len(setup.folds))[setup.data.vectors.parts["caption"].rows] % 5
    )
    for recipe in (CENTRED_COSINE, RANKER, "kernel"):
        scores = np.zeros(len(fifth))
        for fold in np.unique(setup.folds):
            for part in range(5):
                training = setup.data.take(np.flatnonzero((setup.folds != fold) & (fifth != part)))
                scores += scored(setup, recipe, training, (setup.folds == fold) & (fifth == part), 0)
        show(f"{recipe}, image and caption both new", fold_means(setup, scores))


def few_comparisons(count: int = 200, seeds: int = 10) -> None:
    setup, ratings = expert_setup([]), expert_items()[RATINGS].to_numpy()

    def simulated(items: np.ndarray, rng: np.random.Generator) -> Answers:
        first, second = rng.choice(len(items), (2, count), replace=False)
        seen = [ratings[items[side], rng.integers(3, size=count)] for side in (first, second)]
        task = 1 + (setup.data.images[items[first]] == setup.data.images[items[second]])
        return Answers(
            Questions(task, first, second), np.sign(seen[0] - seen[1]) * 1.0, rng.integers(10, size=count)
        )

    def from_means(items: np.ndarray, rng: np.random.Generator) -> Answers:
        side = setup.data.take(items)
        return labels.random_comparisons(labels.mean_ratings(side.answers), side.images, count, rng)

    for name, recipe, draw in (
        ("centred cosine", CENTRED_COSINE, simulated),
        (f"ranker, {count} simulated comparisons", RANKER, simulated),
        (f"ranker, {count} from mean ratings", RANKER, from_means),
    ):
        runs = []
        for seed in range(seeds if recipe == RANKER else 1):
            rng, scores = np.random.default_rng(seed), np.zeros(len(ratings))
            for fold in np.unique(setup.folds):
                items = np.flatnonzero(setup.folds != fold)
                training = replace(setup.data.take(items), answers=draw(items, rng), ties=draw is simulated)
                scores += scored(setup, recipe, training, setup.folds == fold, seed)
            runs.append(fold_means(setup, scores))
        show(name, [*np.mean(runs, 0)])
        show("  worst seed", [*np.min(runs, 0)])


def ratings_against_comparisons() -> None:
    result = learning_curve(expert_setup([*RECIPES]))
    print("Columns: τc, and its 95% interval")
    for row in result["rows"]:
        show(row["name"], [row["tau_c"]["value"], *(row["tau_c"]["ci95"] or ())])
    for point in result["points"]:
        show(
            f"{point['recipe']}, {point['labels']} {point['kind']}", [point["value"], *(point["ci95"] or ())]
        )
    for gap in result["gaps"]:
        show(f"{gap['model']}, ratings' lead at {gap['labels']}", [gap["value"], *(gap["ci95"] or ())])


PARTS = {
    each.__name__: each for each in (five_fold, new_captions, few_comparisons, ratings_against_comparisons)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*PARTS], help=f"any of: {', '.join(PARTS)}")
    for part in parser.parse_args().parts:
        PARTS[part]()
