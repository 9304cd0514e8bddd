"""METEOR (Banerjee and Lavie, 2005) as NLTK computes it, with WordNet's synonyms."""

from collections.abc import Sequence
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import meteor_score

from captioning.core.overlap import References, tokenized
from captioning.core.wordnet import WordNet


class Meteor:
    def __init__(self) -> None:
        try:
            synonyms, matches = WordNet().synonyms, "words, stems and WordNet 3.0's synonyms"
        except LookupError:
            synonyms = lambda word: set()  # noqa: E731
            matches = "words and stems only, as WordNet is not installed (the captioning extra has it)"
        self.variant = f"NLTK's METEOR, matching {matches}; it is not comparable with the Java METEOR 1.5"
        # NLTK would look each word up again for every reference.
        self._wordnet = SimpleNamespace(synsets=cache(lambda word: [_synset(synonyms(word))]))
        self._stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))

    def score(self, captions: Sequence[str], references: References) -> np.ndarray:
        score = partial(meteor_score, stemmer=self._stemmer, wordnet=self._wordnet)
        pairs = tokenized(captions, references)
        return np.array([score([*map(str.split, group)], caption.split()) for caption, group in pairs], float)


def _synset(names: set[str]) -> SimpleNamespace:
    """Give the names as NLTK's METEOR reads them: `synset.lemmas()`, and then `lemma.name()`."""
    lemmas = [SimpleNamespace(name=partial(str, name)) for name in names]
    return SimpleNamespace(lemmas=lambda: lemmas)
