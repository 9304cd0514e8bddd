"""Set each metric beside the answers, by item and by system."""

from collections.abc import Iterator

import numpy as np

from annotation.files.writing import Export
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE
from captioning.core import validity
from captioning.core.validity import NOBODY, Judged
from captioning.metrics.inputs import Metric, MetricInputs
from captioning.metrics.stored import ITEM_COLUMNS, MetricFigures, SystemFigures

Answers = dict[str, Judged]


def beside_answers(metric: Metric, inputs: MetricInputs, answers: Answers) -> MetricFigures:
    values, images = metric.values, inputs.images
    # The empty name sorts first, and becomes -1.
    systems = np.unique(["", *inputs.systems], return_inverse=True)[1][1:] - 1
    figures = {
        "mean": validity.metric_mean(values, images),
        "tau_c_flat": validity.flat_tau_c(values, answers[RATING], images),
        "same_image_accuracy": validity.pair_accuracy(values, answers[SAME_IMAGE], images),
        "cross_pair_accuracy": validity.pair_accuracy(values, answers[CROSS_PAIR], images),
        "system_pearson_ratings": validity.system_pearson(values, answers[RATING], images, systems),
        "system_pearson_comparisons": validity.system_pearson(values, answers["pairs"], images, systems),
    }
    bare_values = {key: figure.value for key, figure in figures.items()}
    return MetricFigures(name=metric.name, variant=metric.variant, details=figures, **bare_values)


def by_system(metrics: list[Metric], inputs: MetricInputs, answers: Answers) -> Iterator[SystemFigures]:
    images, systems = inputs.images, np.array(inputs.systems)
    pairs = answers["pairs"].among(systems != "")
    for name in sorted(set(inputs.systems) - {""}):
        own = systems == name
        yield SystemFigures(
            name=name,
            items=int(own.sum()),
            mean_rating=validity.mean_rating(answers[RATING].among(own), images),
            win_share=validity.win_share(pairs, own, images),
            metrics={each.name: validity.metric_mean(each.values[own], images[own]) for each in metrics},
        )


def by_item(metrics: list[Metric], inputs: MetricInputs, answers: Answers) -> Export:
    count, ratings, pairs = len(inputs.items), answers[RATING], answers["pairs"]
    rated = np.bincount(ratings.items[0], minlength=count)
    compared = np.bincount(pairs.items.ravel(), minlength=count)
    won = np.bincount(pairs.items.ravel(), (1 + np.concatenate([pairs.values, -pairs.values])) / 2, count)
    with np.errstate(invalid="ignore"):
        means = np.bincount(ratings.items[0], ratings.values, count) / rated
        columns = [rated, means, compared, won / compared, *(metric.values for metric in metrics)]
    rows = (
        [item.code, item.image_name or "", system, item.caption, *("" if np.isnan(x) else x for x in numbers)]
        for item, system, *numbers in zip(
            inputs.items, inputs.systems, *(x.tolist() for x in columns), strict=True
        )
    )
    return Export([*ITEM_COLUMNS, *(metric.name for metric in metrics)], rows)


def cautions(metrics: list[Metric], answers: Answers) -> Iterator[str]:
    if not any(map(len, answers.values())):
        yield (
            "No answers by people count yet, so no metric has a correlation. Answers by models or simulations, "
            "and those to actively chosen questions, never count."
        )
    if 0 < (earlier := (answers[RATING].annotators == NOBODY).sum()) < len(answers[RATING]):
        yield (
            f"{earlier:,} earlier ratings are pooled with {len(answers[RATING]) - earlier:,} by the study's "
            "annotators. That is sound only if both used one scale."
        )
    if len({np.isfinite(metric.values).tobytes() for metric in metrics}) > 1:
        yield "The metrics do not all cover the same items, so compare two only where their n is the same."
