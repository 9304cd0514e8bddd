"""How well the automatic metrics agree with Flickr8k-Expert's experts. Fails if it misses a published figure."""

import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from analysis.report.document import number
from benchmarks.flickr import FOLDER, RATINGS, expert_items, reference_vectors
from captioning.core.hallucination import Vocabulary
from captioning.core.meteor import Meteor
from captioning.core.metric_tests import paired_difference
from captioning.core.overlap import Cider, bleu, rouge_l
from captioning.core.repetition import repeats
from captioning.core.similarity import clip_score, cosines, retrieval
from captioning.core.validity import NOBODY, Judged, flat_tau_c

PUBLISHED, WITHIN = {"CIDEr": 0.439, "BLEU-4": 0.308}, 0.01


def invented_shares(captions: list[str], references: list[list[str]]) -> np.ndarray:
    mentions, shares = cache(Vocabulary().mentions), []
    for caption, group in zip(captions, references, strict=True):
        present = {name for text in group for name in mentions(text)}
        shares.append(np.mean([name not in present for name in mentions(caption)] or [False]))
    return np.array(shares)


def scores_of(items: pd.DataFrame) -> dict[str, np.ndarray]:
    by_image = pd.read_csv(FOLDER / "references.csv").groupby("image")["reference"].agg(list)
    captions, references = items["caption"].tolist(), by_image[items["image"]].tolist()
    scores = {f"BLEU-{order}": values for order, values in enumerate(bleu(captions, references).T, 1)}
    meteor = Meteor()
    print(meteor.variant)
    scores["METEOR"] = meteor.score(captions, references)
    scores["ROUGE-L"] = rouge_l(captions, references)
    scores["CIDEr"] = Cider(by_image.tolist()).score(captions, references)
    scores["−CHAIRi"] = -invented_shares(captions, references)
    scores["−Rep-2"] = -repeats(captions, 2)
    image, caption = reference_vectors(items).parts.values()
    pairs = image.vectors[image.rows], caption.vectors[caption.rows]
    scores["Cosine (SigLIP 2)"], scores["CLIP-S (SigLIP 2)"] = cosines(*pairs), clip_score(*pairs)
    scores["R@1"], scores["MRR"] = retrieval(image.vectors, pairs[1], image.rows)
    return scores


def main() -> None:
    items = expert_items()
    values = items[RATINGS].to_numpy(float).ravel()
    rated = np.repeat(np.arange(len(items)), len(RATINGS))
    ratings, images = (
        Judged(rated[None], values, np.full(len(rated), NOBODY)),
        pd.factorize(items["image"])[0],
    )
    folds = [items["fold"].to_numpy()[rated] == fold for fold in items["fold"].unique()]
    scores, missed = scores_of(items), []
    print(f"{'':<20}flat τc  95% interval      mean of folds  published")
    taus = {name: flat_tau_c(each, ratings, images) for name, each in scores.items()}
    for name, each in scores.items():
        tau = taus[name]
        assert tau.value is not None and tau.ci95
        by_fold = np.mean([kendalltau(each[rated][f], values[f], variant="c").statistic for f in folds])
        low, high = tau.ci95
        print(
            f"{name:<20}{tau.value:.4f}   [{low:.4f}, {high:.4f}]  {by_fold:<15.4f}{PUBLISHED.get(name, '')}"
        )
        if name in PUBLISHED and abs(tau.value - PUBLISHED[name]) > WITHIN:
            missed.append(name)
    for first, second in pairwise(sorted(taus, key=lambda name: -(taus[name].value or 0))):
        gap, p = paired_difference(taus[first], taus[second])
        print(f"{first} over {second}: {number(gap.value, 4, gap.ci95)}, p = {p:.2g} for this pair alone")
    floored = scores["Cosine (SigLIP 2)"] <= 0
    print(f"The floor at zero ties {floored.sum():,} of {len(floored):,} items ({floored.mean():.1%}).")
    print(f"Their mean rating is {values[floored[rated]].mean():.2f}.")
    if missed:
        sys.exit(f"Not within {WITHIN} of the published figure: {', '.join(missed)}")


if __name__ == "__main__":
    main()
