"""Word-overlap metrics from pycocoevalcap's scorers, caption by caption."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pycocoevalcap.bleu.bleu_scorer import BleuScorer
from pycocoevalcap.cider.cider_scorer import CiderScorer, cook_refs
from pycocoevalcap.rouge.rouge import Rouge

from captioning.core.treebank import tokenize

References = Sequence[Sequence[str]]


def tokenized(captions: Sequence[str], references: References) -> list[tuple[str, list[str]]]:
    if not all(len(group) for group in references):
        raise ValueError("every caption needs at least one reference")
    return [
        (tokenize(caption), [tokenize(text) for text in group])
        for caption, group in zip(captions, references, strict=True)
    ]


class _FixedCorpus(CiderScorer):
    """The library takes the corpus to be the captions being scored, and would reset its size to theirs."""

    def __init__(self, frequencies: Counter[tuple[str, ...]], images: int) -> None:
        super().__init__()
        self.document_frequency, self._images = frequencies, images

    @property
    def ref_len(self) -> float:
        return float(np.log(self._images))

    @ref_len.setter
    def ref_len(self, _: float | None) -> None:
        pass


class Cider:
    """CIDEr-D (Vedantam et al., 2015), from 0 to 10. `corpus` holds each image's references, once."""

    def __init__(self, corpus: References) -> None:
        if not len(corpus):
            raise ValueError("CIDEr needs references to count words in")
        self._images = len(corpus)
        self._frequencies: Counter[tuple[str, ...]] = Counter()
        for group in corpus:
            self._frequencies.update(set().union(*cook_refs([tokenize(text) for text in group])))

    def score(self, captions: Sequence[str], references: References) -> np.ndarray:
        scorer = _FixedCorpus(self._frequencies, self._images)
        for caption, group in tokenized(captions, references):
            scorer.cook_append(caption, group)
        return np.array(scorer.compute_cider(), float)


def bleu(captions: Sequence[str], references: References) -> np.ndarray:
    """Compute BLEU-1 to BLEU-4 (Papineni et al., 2002) of each caption by itself, as four columns."""
    if not len(captions):
        return np.zeros((0, 4))
    scorer = BleuScorer(n=4)
    for caption, group in tokenized(captions, references):
        scorer.cook_append(caption, group)
    return np.array(scorer.compute_score(option="closest", verbose=0)[1]).T


def rouge_l(captions: Sequence[str], references: References) -> np.ndarray:
    """Compute ROUGE-L (Lin, 2004), with β = 1.2."""
    rouge = Rouge()
    pairs = tokenized(captions, references)
    return np.array([rouge.calc_score([caption], group) if caption else 0.0 for caption, group in pairs])
