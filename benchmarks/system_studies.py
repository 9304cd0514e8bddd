"""Simulated studies of systems, whose true gaps are known. Nothing here uses the code that it measures.

An annotator sees a caption as its system's quality, plus the caption's own, plus their taste for that system,
plus noise. A rating also has the image's level and the annotator's bias. Only system 0 may be better.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import choix
import numpy as np
from scipy.special import ndtr

from annotation.files.answers import AnswerRow

CAPTION_SD, NOISE_SD, IMAGE_SD = 0.6, 0.8, 0.5
CUTS = np.array([-1.5, -0.5, 0.5, 1.5])


@dataclass(frozen=True)
class Design:
    task: Literal["rating", "same_image"]
    systems: int
    #: In all; or for each system or pair, where `own_share` is 1.
    annotators: int
    images: int
    #: Answers a question.
    each: int
    #: How much better system 0 is, in the studies that measure power.
    lead: float
    taste: float = 0.0
    bias: float = 0.5
    #: Whether annotators have tastes for system 0 alone.
    one_divides: bool = False
    #: The share of answers by annotators whom a system, or a pair of systems, has to itself.
    own_share: float = 0.0
    #: The share of the answers that the first annotator gives, if there is one answer a question.
    first_share: float = 0.0
    #: On this many images the last system has system 0's caption, which is stored as automatic ties.
    identical: int = 0
    #: The share of the questions that were answered, and of those about the last system.
    done: float = 1.0
    done_for_last: float = 1.0

    def rows(self, lead: float, rng: np.random.Generator) -> list[AnswerRow]:
        subjects = self._subjects()
        subject, image = np.divmod(np.arange(len(subjects) * self.images), self.images)
        subject, image = np.repeat(subject, self.each), np.repeat(image, self.each)
        who, systems = self._annotators(subject, rng), subjects[subject].T
        author = self._authors()[systems, image]
        caption = rng.normal(0, CAPTION_SD, (self.systems, self.images))
        taste = rng.normal(size=(who.max() + 1, self.systems)) * self._tastes()
        seen = lead * (author == 0) + caption[author, image] + taste[who, author]
        seen += rng.normal(0, NOISE_SD, seen.shape)
        if self.task == "rating":
            level = rng.normal(0, IMAGE_SD, self.images)[image] + rng.normal(0, self.bias, len(taste))[who]
            answers = (1.0 + np.digitize(seen[0] + level, CUTS)).tolist()
            return [*map(_rating, who.tolist(), systems[0].tolist(), image.tolist(), answers)]
        answers = np.where(seen[0] > seen[1], "a", "b").tolist()
        rows = map(_comparison, who.tolist(), *systems.tolist(), image.tolist(), answers)
        share = np.where(systems[1] == self.systems - 1, self.done * self.done_for_last, self.done)
        answered = np.repeat(rng.random(len(who) // self.each), self.each) < share
        tied = author[0] == author[1]
        return [
            automatic_tie(row, at % self.each) if tied[at] else row
            for at, row in enumerate(rows)
            if tied[at] or answered[at]
        ]

    def true_scores(self, lead: float) -> np.ndarray:
        """Compute the scores of a finished study with endless annotators and images."""
        quality, tastes = lead * (np.arange(self.systems) == 0), self._tastes()
        variance = CAPTION_SD**2 + NOISE_SD**2 + tastes**2
        if self.task == "rating":
            spread = np.sqrt(variance + IMAGE_SD**2 + self.bias**2)
            return 1 + ndtr((quality[:, None] - CUTS) / spread[:, None]).sum(1)
        wins = ndtr((quality[:, None] - quality) / np.sqrt(variance[:, None] + variance))
        authors = self._authors()
        wins = wins[authors[:, None], authors].mean(2) * (1 - np.eye(self.systems))
        return choix.ilsr_pairwise_dense(wins)

    def _subjects(self) -> np.ndarray:
        """List what is asked on each image: every system, or every pair of systems."""
        return np.array([*combinations(range(self.systems), 1 if self.task == "rating" else 2)])

    def _authors(self) -> np.ndarray:
        """Say whose caption each system has, by system and image."""
        authors = np.repeat(np.arange(self.systems)[:, None], self.images, axis=1)
        authors[-1, : self.identical] = 0
        return authors

    def _tastes(self) -> np.ndarray:
        return self.taste * ((np.arange(self.systems) == 0) | (not self.one_divides))

    def _annotators(self, subject: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        questions = len(subject) // self.each
        who = rng.random((questions, self.annotators)).argsort(1)[:, : self.each].ravel()
        if self.first_share:
            others = rng.integers(1, self.annotators, len(who))
            who = np.where(rng.random(len(who)) < self.first_share, 0, others)
        is_own = rng.random(len(who)) < self.own_share
        return who + is_own * (subject + 1) * self.annotators


def _rating(who: int, system: int, image: int, answer: float) -> AnswerRow:
    item = f"s{system}-{image}"
    return AnswerRow(f"p{who}", "rating", item, "", answer, system_a=f"s{system}", image_a=f"i{image}")


def _comparison(who: int, first: int, second: int, image: int, answer: str) -> AnswerRow:
    items, systems = (f"s{first}-{image}", f"s{second}-{image}"), (f"s{first}", f"s{second}")
    places = {"system_a": systems[0], "system_b": systems[1], "image_a": f"i{image}", "image_b": f"i{image}"}
    return AnswerRow(f"p{who}", "same_image", *items, answer, **places)  # type: ignore[arg-type]


def automatic_tie(row: AnswerRow, copy: int) -> AnswerRow:
    return row._replace(annotator=f"identical-{copy}", annotator_kind="automatic", answer="tie")
