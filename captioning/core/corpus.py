"""A set of captions scored as one corpus, as pycocoevalcap's COCOEvalCap does and as papers print it."""

from collections.abc import Sequence

import numpy as np
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test

from analysis.stats.estimates import Estimate
from analysis.stats.resampling import Jackknife
from captioning.core.overlap import Cider, References, tokenized
from captioning.core.validity import metric_mean

ORDERS = np.arange(1, 5)
# What pycocoevalcap adds above and below each ratio.
_TINY, _SMALL = 1e-15, 1e-9


def corpus_scores(
    captions: Sequence[str], references: References, images: np.ndarray, rouge: np.ndarray
) -> dict[str, Estimate]:
    """Score the captions together, with intervals over their `images`. `rouge` has each one's ROUGE-L.

    Each caption is a case. CIDEr weighs words by the references of these images alone, each image counted once.
    """
    jackknife = Jackknife(None, images)
    counts = np.array([_bleu_counts(*pair) for pair in tokenized(captions, references)], float)
    bleu = _bleu(np.array([jackknife.totals(column) for column in counts.T]).T)
    scores = {
        f"BLEU-{order}": jackknife.resampled(rows).estimate(len(captions), "items", "proportion")
        for order, rows in zip(ORDERS, bleu.T, strict=True)
    }
    scores["ROUGE-L"] = metric_mean(rouge, images, is_share=True)
    once_an_image = [*dict(zip(images.tolist(), references, strict=True)).values()]
    if len(once_an_image) > 1:
        scores["CIDEr"] = metric_mean(Cider(once_an_image).score(captions, references), images)
    else:
        scores["CIDEr"] = Estimate.undefined("it needs references for at least two images")
    return scores


def _bleu_counts(caption: str, references: list[str]) -> list[int]:
    counts = cook_test(caption, cook_refs(references), eff="closest")
    return [counts["testlen"], counts["reflen"], *counts["correct"], *counts["guess"]]


def _bleu(totals: np.ndarray) -> np.ndarray:
    """Compute BLEU-1 to BLEU-4 for each row of summed `_bleu_counts`."""
    length, reference_length, matched, possible = np.split(totals, [1, 2, 6], axis=1)
    precision = np.cumprod((matched + _TINY) / (possible + _SMALL), axis=1) ** (1 / ORDERS)
    brevity = np.exp(np.minimum(1 - (reference_length + _SMALL) / (length + _TINY), 0))
    return np.asarray(precision * brevity)
