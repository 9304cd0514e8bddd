"""Set each metric beside the answers, by item and by system."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

import numpy as np

from analysis.stats.estimates import Estimate
from annotation.files.writing import Export
from annotation.vocabulary import RATING
from captioning.core import validity
from captioning.core.corpus import corpus_scores
from captioning.core.validity import NOBODY
from captioning.metrics.agreeing import Agreements
from captioning.metrics.inputs import Answers, Measured, Metric, MetricInputs
from captioning.metrics.stored import (
    INVENTED,
    ITEM_COLUMNS,
    CorpusFigures,
    InventedObject,
    MetricFigures,
    SystemFigures,
)

MOST_INVENTED = 10


def beside_answers(metric: Metric, inputs: MetricInputs, agreements: Agreements) -> MetricFigures:
    figures = {"mean": _mean(metric, inputs, inputs.everything)}
    figures |= {key: agreements.of(key, metric) for key in agreements.figures}
    bare_values = {key: figure.value for key, figure in figures.items()}
    return MetricFigures(
        name=metric.name,
        variant=metric.variant,
        lower_is_better=metric.lower_is_better,
        details=figures,
        **bare_values,
    )


def _mean(metric: Metric, inputs: MetricInputs, own: np.ndarray) -> Estimate:
    if metric.mentions is None:
        return validity.metric_mean(metric.values[own], inputs.images[own], is_share=metric.is_share)
    return validity.share_of_mentions(metric.values[own], metric.mentions[own], inputs.images[own])


def by_system(found: Measured, inputs: MetricInputs, answers: Answers) -> Iterator[SystemFigures]:
    images, systems = inputs.images, np.array(inputs.systems)
    pairs = answers["pairs"].among(systems != "")
    for name in sorted(set(inputs.systems) - {""}):
        own = systems == name
        yield SystemFigures(
            name=name,
            items=int(own.sum()),
            mean_rating=validity.mean_rating(answers[RATING].among(own), images),
            win_share=validity.win_share(pairs, own, images),
            metrics={each.name: _mean(each, inputs, own) for each in found.metrics},
            faults={each.name: _mean(each, inputs, own) for each in found.faults},
            corpus=as_corpus(found, inputs, own),
            invented_objects=most_invented(found, own),
        )


def as_corpus(found: Measured, inputs: MetricInputs, own: np.ndarray) -> CorpusFigures | None:
    """Score the `own` items that have references as one corpus."""
    if not (scored := own & inputs.referenced).any():
        return None
    items = list(compress(inputs.items, scored))
    # References belong to an image's name, so here two names for one file are two images, as in a results file.
    distinct, images = np.unique([item.image_id or 0 for item in items], return_inverse=True)
    rouge = next(metric.values[scored] for metric in found.metrics if metric.name == "ROUGE-L")
    captions, references = [item.caption for item in items], list(compress(inputs.references, scored))
    notes = []
    if lacking := int(own.sum()) - len(items):
        notes.append(f"Items without a caption or references are left out ({lacking:,}).")
    if len(distinct) < len(items):
        notes.append("Some images have several captions. Each is scored, while papers have one an image.")
    scores = corpus_scores(captions, references, images, rouge)
    return CorpusFigures(items=len(items), images=len(distinct), metrics=scores, note=" ".join(notes))


def most_invented(found: Measured, own: np.ndarray) -> list[InventedObject]:
    counts = Counter(name for at, names in found.invented.items() if own[at] for name in set(names))
    commonest = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_INVENTED]
    return [InventedObject(name=name, captions=counts[name]) for name in commonest]


def by_item(found: Measured, inputs: MetricInputs, answers: Answers) -> Export:
    metrics = found.every_metric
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
    headers = [*ITEM_COLUMNS, *(metric.name for metric in metrics)]
    if not found.invented:
        return Export(headers, rows)
    invented = (", ".join(dict.fromkeys(found.invented.get(at, []))) for at in range(count))
    return Export([*headers, INVENTED], ([*row, names] for row, names in zip(rows, invented, strict=True)))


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
        yield "The metrics do not all cover the same items. A paired test uses only those that both have."
