"""Items with the answers that a recipe may learn from, and the labels that are made of those."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.vectors import ItemVectors

_MOST_CAPTIONS_PAIRED = 200


class TooFewLabels(ValueError):
    """Its text ends a sentence that begins with the recipe's name."""


@dataclass(frozen=True)
class Labelled:
    vectors: ItemVectors
    #: A number for each item's image.
    images: np.ndarray
    answers: Answers
    scale: tuple[int, int] = (1, 5)
    ties: bool = True
    #: Let an image lie on both sides of a split, as the published experiments did.
    by_row: bool = False

    @property
    def groups(self) -> np.ndarray:
        """For each item, the number of the unit that a split keeps whole."""
        return np.arange(len(self.images)) if self.by_row else np.unique(self.images, return_inverse=True)[1]

    def take(self, items: np.ndarray) -> "Labelled":
        """Keep only these items. Nothing of any other is left: no vector, and no comparison with it."""
        answers = renumbered(self.answers, items, len(self.images))
        return replace(self, vectors=self.vectors.take(items), images=self.images[items], answers=answers)

    def with_vectors(self) -> "Labelled":
        return self.take(np.flatnonzero(self.vectors.known))


def renumbered(answers: Answers, items: np.ndarray, count: int) -> Answers:
    """Keep the answers that concern only `items`, with each item numbered by its place among them."""
    place = np.full(count + 1, -2)
    place[items], place[-1] = np.arange(len(items)), -1
    first, second = place[answers.questions.first], place[answers.questions.second]
    questions = Questions(answers.questions.task, first, second)
    return replace(answers, questions=questions)[(first > -2) & (second > -2)]


def mean_ratings(answers: Answers) -> Answers:
    """Average the ratings of each rated item."""
    rated = answers[answers.questions.task == RATING]
    items, which = np.unique(rated.questions.first, return_inverse=True)
    # Rounded, so that equal means are equal whatever the order of adding.
    means = (np.bincount(which, rated.value) / np.bincount(which)).round(9)
    return Answers(Questions.ratings(items), means, np.zeros(len(items), dtype=np.int64))


def preferences(answers: Answers) -> Answers:
    return answers[(answers.questions.task != RATING) & (answers.value != 0)]


def random_comparisons(means: Answers, images: np.ndarray, count: int, rng: np.random.Generator) -> Answers:
    """Draw `count` distinct pairs whose mean ratings differ, or all there are."""
    order = np.argsort(means.value, kind="stable")
    below = np.searchsorted(means.value[order], means.value[order])
    # Number the pairs without listing them: each item is paired with all those rated below it.
    starts = np.concatenate([[0], below.cumsum()])
    drawn = rng.choice(starts[-1], min(count, starts[-1]), replace=False)
    better = np.searchsorted(starts, drawn, side="right") - 1
    return _compared(means, images, order[better], order[drawn - starts[better]])


def same_image_comparisons(means: Answers, images: np.ndarray) -> Answers:
    """List every pair of one image's captions whose mean ratings differ."""
    rated = pd.DataFrame({"image": images[means.questions.first], "at": np.arange(len(means))})
    rated = rated.groupby("image").head(_MOST_CAPTIONS_PAIRED)
    first, second = rated.merge(rated, on="image")[["at_x", "at_y"]].to_numpy().T
    better = means.value[first] > means.value[second]
    return _compared(means, images, first[better], second[better])


def _compared(means: Answers, images: np.ndarray, better: np.ndarray, worse: np.ndarray) -> Answers:
    first, second = means.questions.first[better], means.questions.first[worse]
    task = np.where(images[first] == images[second], SAME_IMAGE, CROSS_PAIR)
    return Answers(Questions(task, first, second), np.ones(len(task)), np.zeros(len(task), dtype=np.int64))


def sample(answers: Answers, count: int, rng: np.random.Generator) -> Answers:
    return answers[rng.permutation(len(answers))[:count]]


def hold_back(data: Labelled, share: float, rng: np.random.Generator) -> tuple[Answers, Answers]:
    """Split off about `share` of the answers to validate on: all that touch some random groups."""
    turn, questions = rng.permutation(len(data.images))[data.groups], data.answers.questions
    other = np.where(questions.second < 0, questions.first, questions.second)
    reached = np.minimum(turn[questions.first], turn[other])
    held = reached <= np.quantile(reached, share, method="lower") if len(reached) else reached > 0
    return data.answers[~held], data.answers[held]
