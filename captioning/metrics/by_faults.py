"""The metrics that count a caption's faults: invented objects, and repeats. Lower is better."""

from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from captioning.core.hallucination import Vocabulary
from captioning.core.repetition import REPETITION, repeats
from captioning.metrics.inputs import Measured, MetricInputs
from captioning.metrics.object_files import Objects


def add_repetition(inputs: MetricInputs, found: Measured) -> None:
    have = np.array([bool(item.caption) for item in inputs.items])
    captions = [item.caption for item in compress(inputs.items, have)]
    variant = "how many of a caption's runs of n words it has already used"
    for name, length in REPETITION.items():
        metric = inputs.metric(name, have, repeats(captions, length), variant)
        found.faults.append(replace(metric, lower_is_better=True))


def add_hallucination(inputs: MetricInputs, found: Measured, listed: Objects, words: list[list[str]]) -> None:
    """Add CHAIRs and CHAIRi. An image has the objects that are `listed` for it, and those that its references name."""
    is_listed = np.array([bool(item.caption) and item.image_name in listed for item in inputs.items])
    if not (have := inputs.referenced | is_listed).any():
        found.notes.append("CHAIR is left out: it needs references, or a list of each image's objects.")
        return
    vocabulary = Vocabulary(words)
    size = len(vocabulary)
    object_of = vocabulary.include(name for names in listed.values() for name in names)
    mentions, named = cache(vocabulary.mentions), []
    for at in np.flatnonzero(have).tolist():
        item = inputs.items[at]
        present = {name for text in inputs.references[at] for name in mentions(text)}
        present |= {object_of[name] for name in listed.get(item.image_name or "", [])}
        found.invented[at] = [name for name in mentions(item.caption) if name not in present]
        named.append(len(mentions(item.caption)))
    if not any(named):
        found.invented.clear()
        found.notes.append("CHAIR is left out: no caption names an object of its vocabulary.")
        return
    if listed and (unlisted := (have & ~is_listed).sum()):
        found.notes.append(
            f"Items whose image is not in the list of objects, so CHAIR has only references: {unlisted:,}."
        )
    if several := [name for name in object_of if len(set(mentions(name))) > 1]:
        found.notes.append(
            f"Listed names that hold several objects, but count as one: {len(several):,}, such as {several[0]!r}, "
            f"read as {object_of[several[0]]!r}. If they are lists, put commas between their objects."
        )

    invented = np.array([*map(len, found.invented.values())])
    source = "object list" if is_listed.any() else "references"
    variant = _variant(
        bool(is_listed.any()), bool(inputs.referenced.any()), bool(words), size, len(vocabulary) - size
    )
    by_caption = inputs.metric(f"CHAIRs ({source})", have, invented > 0, variant, is_share=True)
    by_mention = inputs.metric(f"CHAIRi ({source})", have, invented / np.maximum(named, 1), variant)
    weights = np.zeros(len(have))
    weights[have] = named
    found.faults += [
        replace(by_caption, lower_is_better=True),
        replace(by_mention, lower_is_better=True, mentions=weights),
    ]


def _variant(listed: bool, referenced: bool, own_words: bool, size: int, added: int) -> str:
    sources = " or ".join(["the list"] * listed + ["the references"] * referenced)
    objects = f"your vocabulary's {size:,}" if own_words else f"COCO's {size}"
    more = f", and {added:,} more from the list" if added else ""
    overstated = "" if listed else " References leave real objects out, so these rates are too high."
    return (
        f"the share of captions, and of mentions, with an object that is not in {sources}. The objects are "
        f"{objects}{more}.{overstated} Published CHAIR uses COCO's annotations and its authors' own word list"
    )
