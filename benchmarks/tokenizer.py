"""How far our tokens and scores are from those of pycocoevalcap's Java tokenizer. It needs Java, unlike the product."""

import numpy as np
import pandas as pd
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from benchmarks.flickr import FOLDER, expert_items
from captioning.core.corpus import corpus_scores
from captioning.core.overlap import rouge_l
from captioning.core.treebank import tokenize

Groups = dict[str, list[str]]


def by_java(groups: Groups) -> Groups:
    tokens: Groups = PTBTokenizer().tokenize(
        {key: [{"caption": x} for x in texts] for key, texts in groups.items()}
    )
    return tokens


def compare_tokens(name: str, texts: list[str]) -> None:
    same = sum(tokenize(text) == theirs for text, theirs in zip(texts, by_java({"": texts})[""], strict=True))
    print(f"{name}: {same:,} of {len(texts):,} distinct texts have the same tokens ({same / len(texts):.2%})")


def compare_scores(name: str, captions: Groups, references: Groups) -> None:
    """Score one caption an image, by COCOEvalCap's steps and by ours."""
    references = {image: references[image] for image in captions}
    tokens = by_java(references), by_java(captions)
    theirs = [
        *Bleu(4).compute_score(*tokens, verbose=0)[0],
        *(x.compute_score(*tokens)[0] for x in (Rouge(), Cider())),
    ]
    texts, groups = [text for (text,) in captions.values()], list(references.values())
    ours = corpus_scores(texts, groups, np.arange(len(texts)), rouge_l(texts, groups))
    print(f"{name}, {len(texts):,} images")
    for (metric, figure), expected in zip(ours.items(), theirs, strict=True):
        print(f"  {metric:<8} {expected:.6f}, and ours differs by {figure.value - expected:+.1e}")


def main() -> None:
    items, references = expert_items(), pd.read_csv(FOLDER / "references.csv")
    thumb, long = (pd.read_csv(FOLDER.parent / name / "items.csv") for name in ("thumb", "imageinwords"))
    compare_tokens("Flickr8k", [*dict.fromkeys([*items["caption"], *references["reference"]])])
    compare_tokens("THumB", [*thumb["caption"].unique()])
    compare_tokens("ImageInWords", [*long["caption"].unique()])

    first = {str(image): [text] for image, text in items.groupby("image")["caption"].first().items()}
    by_image = {str(image): [*texts] for image, texts in references.groupby("image")["reference"]}
    compare_scores("Flickr8k, each image's first item", first, by_image)
    # These two have no references, so an image's first caption is scored against its others.
    for name, table in (("THumB", thumb), ("ImageInWords", long)):
        groups = {
            str(image): [*texts] for image, texts in table.groupby("image")["caption"] if len(texts) > 1
        }
        compare_scores(name, {x: groups[x][:1] for x in groups}, {x: groups[x][1:] for x in groups})


if __name__ == "__main__":
    main()
