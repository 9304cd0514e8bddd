"""How well scores predict answers that they were not fitted to."""

from dataclasses import dataclass

import numpy as np

from learning.core.answers import RATING, Answers
from learning.results import StoredAccuracy


@dataclass(frozen=True)
class Accuracy:
    """The share of people's preferences that the scores order the same way. Equal scores earn a half."""

    value: float | None
    preferences: int
    questions: int

    def stored(self) -> StoredAccuracy:
        return StoredAccuracy(value=self.value, preferences=self.preferences, questions=self.questions)


def held_out_accuracy(scores: np.ndarray, answers: Answers) -> Accuracy:
    credit, _ = credits(scores, answers)
    value = float(credit.mean()) if len(credit) else None
    return Accuracy(value, len(credit), len(np.unique(answers.questions.keys())))


def credits(scores: np.ndarray, answers: Answers) -> tuple[np.ndarray, np.ndarray]:
    """Return what the scores earn on each preference, and the key of its question.

    A tie states no preference. Each rating is set against the same annotator's previous one.
    """
    questions = answers.questions
    compared = questions.task != RATING
    rated = np.flatnonzero(~compared)
    rated = rated[np.argsort(answers.annotator[rated], kind="stable")]
    follows = answers.annotator[rated[1:]] == answers.annotator[rated[:-1]]
    later, earlier = rated[1:][follows], rated[:-1][follows]

    first = np.concatenate([questions.first[compared], questions.first[later]])
    second = np.concatenate([questions.second[compared], questions.first[earlier]])
    rises = answers.value[later] - answers.value[earlier]
    preferred = np.sign(np.concatenate([answers.value[compared], rises]))
    credit = (1 + preferred * np.sign(scores[first] - scores[second])) / 2
    keys = np.concatenate([questions.keys()[compared], questions.keys()[later]])
    return credit[preferred != 0], keys[preferred != 0]
