"""METEOR (Banerjee and Lavie, 2005) as NLTK computes it. WordNet is used if it is there, and never downloaded."""

from collections.abc import Sequence
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
from nltk.corpus import wordnet
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import meteor_score

from captioning.core.overlap import References, tokenized


class Meteor:
    def __init__(self) -> None:
        try:
            synsets, matches = cache(wordnet.synsets), "words, stems and WordNet synonyms"
        except LookupError:
            synsets, matches = cache(lambda word: ()), "words and stems only, as WordNet is not installed"
        self.variant = f"NLTK's METEOR, matching {matches}; it is not comparable with the Java METEOR 1.5"
        # NLTK would look each word up again for every reference.
        self._wordnet = SimpleNamespace(synsets=synsets)
        self._stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))

    def score(self, captions: Sequence[str], references: References) -> np.ndarray:
        score = partial(meteor_score, stemmer=self._stemmer, wordnet=self._wordnet)
        pairs = tokenized(captions, references)
        return np.array([score([*map(str.split, group)], caption.split()) for caption, group in pairs], float)
