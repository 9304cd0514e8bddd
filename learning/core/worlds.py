"""Simulated annotators, and the items whose true scores they judge."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from learning.core.answers import RATING, Answers, Questions
from learning.core.features import Features

ANNOTATORS = 10
# The noise model. Its unit is the noise in one annotator's view of one item.
SCORE_SD, BIAS_SD, TIE_MARGIN, ENCODER_CORRELATION = 2.0, 0.3, 0.6, 0.6


@dataclass(frozen=True, kw_only=True)
class World(ABC):
    features: Features
    #: Each item's image, as a number.
    images: np.ndarray
    truth: np.ndarray
    scale: tuple[int, int]
    ties: bool = True
    #: How many of the annotators answer at random.
    careless: int = 0

    def answer(self, questions: Questions, rng: np.random.Generator) -> Answers:
        who = rng.integers(ANNOTATORS, size=len(questions))
        outcome = self._compare(questions.first, questions.second, rng)
        if not self.ties:
            outcome = np.where(outcome == 0, rng.choice([-1, 1], len(who)), outcome)
        rated = questions.task == RATING
        value = np.where(rated, self._rate(questions.first, who, rng), outcome)
        choices = [-1, 0, 1] if self.ties else [-1, 1]
        any_rating = rng.integers(self.scale[0], self.scale[1] + 1, len(who))
        guess = np.where(rated, any_rating, rng.choice(choices, len(who)))
        return Answers(questions, np.where(who < self.careless, guess, value).astype(float), who)

    @abstractmethod
    def _rate(self, items: np.ndarray, who: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def _compare(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class RatedWorld(World):
    """An annotator draws one of an item's earlier ratings, and compares by drawing one for each side."""

    #: A row for each item, with its ratings first and then NaN.
    ratings: np.ndarray

    def _rate(self, items: np.ndarray, who: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.ratings[items, rng.integers(np.isfinite(self.ratings[items]).sum(1))]

    def _compare(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.sign(self._rate(first, first, rng) - self._rate(second, second, rng))


@dataclass(frozen=True, kw_only=True)
class NoisyWorld(World):
    """An annotator sees a score through unit noise, ties within a margin, and rates with a bias of their own."""

    bias: np.ndarray = field(default_factory=lambda: np.zeros(ANNOTATORS))

    @classmethod
    def draw(
        cls,
        features: Features,
        images: np.ndarray,
        scale: tuple[int, int],
        ties: bool,
        rng: np.random.Generator,
    ) -> "NoisyWorld":
        truth = rng.normal(size=len(images))
        if features.groups and features.groups[0].name == "match":
            match = features.matrix[:, 0].cpu().numpy()
            truth = ENCODER_CORRELATION * match + np.sqrt(1 - ENCODER_CORRELATION**2) * truth
        bias = rng.normal(0, BIAS_SD, ANNOTATORS)
        truth = SCORE_SD * truth
        return cls(features=features, images=images, truth=truth, scale=scale, ties=ties, bias=bias)

    def _rate(self, items: np.ndarray, who: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        points = self.scale[1] - self.scale[0] + 1
        cuts = np.hypot(SCORE_SD, 1) * ndtri(np.arange(1, points) / points)
        return self.scale[0] + np.digitize(rng.normal(self.truth[items] + self.bias[who]), cuts)

    def _compare(self, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        gap = rng.normal(self.truth[first] - self.truth[second], np.sqrt(2))
        return np.sign(gap) * (np.abs(gap) > TIE_MARGIN * self.ties)
