"""Simulated studies with a model judge. Everyone sees a question's latent value through noise."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from annotation import vocabulary as words
from annotation.files.marks import Marks, Span

TASKS = (words.RATING, words.SAME_IMAGE, words.SPANS)
WORDS = 10
_CAPTION = " ".join("x" * WORDS)


@dataclass(frozen=True)
class Design:
    people: int = 8
    questions: int = 100
    #: A question's number of answers is drawn from these.
    answers: tuple[int, ...] = (3,)
    per_image: int = 1
    #: Whether the first person answers every question.
    has_heavy: bool = False
    #: Pushes most answers to the lowest rating, a tie or no mark.
    is_skewed: bool = False
    noise: float = 0.6
    judge_noise: float = 0.8
    is_constant: bool = False
    is_guessing: bool = False
    #: How far people differ: the sd of their leniency, and of their log noise, in units of `noise`.
    variety: float = 0.35
    #: The first this many people answer at random.
    careless: int = 0
    #: The first one or two people are the same in every study, and unlike the average.
    fixed: int = 0


@dataclass(frozen=True)
class Study:
    """A value is a rating, a choice, or a row of words marked or not."""

    task: str
    #: By person's answer.
    who: np.ndarray
    question: np.ndarray
    value: np.ndarray
    #: By question.
    image: np.ndarray
    judged: np.ndarray
    #: 1 if the judge saw item a first, else -1.
    order: np.ndarray

    def shared_answers(self) -> pd.DataFrame:
        """Make the frame that `measure_agreement` takes."""
        columns = {"task": self.task, "annotator_kind": words.PERSON, "group": self.who, "key": self.question}
        columns["image_number_a"] = self.image[self.question]
        if self.task != words.SPANS:
            return pd.DataFrame(columns | {"aligned": self.value, "judged": self.judged[self.question]})
        marks, judged = (
            [_marks(row.tobytes()) for row in each] for each in (self.value, self.judged[self.question])
        )
        return pd.DataFrame(columns | {"marks": marks, "judged": judged})


@cache
def _marks(is_marked: bytes) -> Marks:
    return Marks(
        _CAPTION, tuple(Span(2 * word, 2 * word + 1, "wrong") for word in range(WORDS) if is_marked[word])
    )


def simulate(design: Design, task: str, rng: np.random.Generator) -> Study:
    """Deal the design's questions at random, and answer them."""
    draws = rng.random((design.questions, design.people))
    draws[:, 0] -= design.has_heavy
    places = draws.argsort(1).argsort(1)
    question, who = np.nonzero(places < rng.choice(design.answers, design.questions)[:, None])
    return answered(design, task, who, question, rng)


def answered(
    design: Design, task: str, who: np.ndarray, question: np.ndarray, rng: np.random.Generator
) -> Study:
    """Draw the people and questions, and give these answers and the judge's."""
    image = np.arange(question.max() + 1) // design.per_image
    width = WORDS if task == words.SPANS else 1

    def half_by_image() -> np.ndarray:
        return (rng.normal(size=(len(image), width)) + rng.normal(size=(len(image), 1))[image]) / 2**0.5

    latent, order = half_by_image(), rng.choice([-1, 1], len(image))
    traits = rng.normal(size=(2, who.max() + 1, 1))
    traits[:, : design.fixed, 0] = np.array([[1, -0.5], [-1, 0.5]])[:, : design.fixed]
    leniency, care = design.variety * traits
    error = leniency[who] + np.exp(care[who]) * rng.normal(size=(len(who), width))
    seen = np.where(
        who[:, None] < design.careless, rng.normal(size=error.shape), latent[question] + design.noise * error
    )
    liking_for_first = 0.3 * order[:, None] * (task == words.SAME_IMAGE)
    judged = (not design.is_guessing) * latent + design.judge_noise * (half_by_image() + liking_for_first)
    if design.is_constant:
        judged = np.full_like(judged, 0 if task == words.SAME_IMAGE else -9)
    return Study(
        task, who, question, _answers(design, task, seen), image, _answers(design, task, judged), order
    )


def _answers(design: Design, task: str, seen: np.ndarray) -> np.ndarray:
    if task == words.SPANS:
        return seen > (2.2 if design.is_skewed else 1.2)
    if task == words.RATING:
        return np.clip(np.round((0.2 if design.is_skewed else 3) + 1.2 * seen[:, 0]), 1, 5)
    return np.sign(seen[:, 0]) * (np.abs(seen[:, 0]) > (1.7 if design.is_skewed else 0.3))
