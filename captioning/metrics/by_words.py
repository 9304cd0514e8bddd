"""The metrics that compare a caption's words with its references'."""

from itertools import compress

from captioning.core.meteor import Meteor
from captioning.core.overlap import Cider, bleu, rouge_l
from captioning.core.treebank import tokenize
from captioning.metrics.inputs import Measured, MetricInputs
from jobs.running import Run


def add_overlap(run: Run, inputs: MetricInputs, found: Measured) -> None:
    have = inputs.referenced
    if not have.any():
        found.notes.append(
            "The study has no reference captions, so BLEU, METEOR, ROUGE-L, CIDEr and RefCLIP-S are left out. "
            "Upload some with the study's files, or import them."
        )
        return
    captions = [item.caption for item in compress(inputs.items, have)]
    references = list(compress(inputs.references, have))
    if not have.all():
        found.notes.append(f"Items without a caption or references: {(~have).sum():,} of {len(have):,}.")
    pairs = zip(captions, references, strict=True)
    if copies := sum(tokenize(caption) in map(tokenize, group) for caption, group in pairs):
        found.notes.append(
            f"Captions that are one of their own references, which flatters every metric that uses them: {copies:,}."
        )

    run.log(f"Comparing {len(captions):,} captions with their references")
    run.progress(0.05, "BLEU")
    for order, values in enumerate(bleu(captions, references).T, 1):
        found.metrics.append(inputs.metric(f"BLEU-{order}", have, values, is_share=True))
    run.progress(0.1, "METEOR")
    meteor = Meteor()
    values = meteor.score(captions, references)
    found.metrics.append(inputs.metric("METEOR", have, values, meteor.variant, is_share=True))
    run.progress(0.2, "ROUGE-L")
    found.metrics.append(inputs.metric("ROUGE-L", have, rouge_l(captions, references), is_share=True))
    run.progress(0.3, "CIDEr")
    if len(inputs.corpus) > 1:
        found.metrics.append(inputs.metric("CIDEr", have, Cider(inputs.corpus).score(captions, references)))
    else:
        found.notes.append("CIDEr is left out: it needs references for at least two images.")
