"""Simulated studies of ratings against comparisons, whose truth is known. Nothing here uses the report's code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.files.answers import AnswerRow
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE

#: An image's number, and which of its two captions.
Item = tuple[int, int]
SECONDS, SPEED_SD, TIME_SD = 8.0, 0.3, 0.4


class Ticket(NamedTuple):
    annotator: int
    task: str
    first: Item
    second: Item | None


def rotation(annotators: int = 36, sets: int = 1, *, both_captions: bool = True) -> list[Ticket]:
    """Deal the `ratings_vs_comparisons` preset: three pools of 20 questions a task, for each set of annotators."""
    tickets = []
    for who in range(annotators * sets):
        pools = [3 * (who // annotators) + (who + turn) % 3 for turn in range(3)]
        caption = who // 3 % 2 if both_captions else 0
        for place in range(20):
            rated, crossed, paired = (40 * pool + 2 * place for pool in pools)
            tickets += [
                Ticket(who, RATING, (rated, caption), None),
                Ticket(who, CROSS_PAIR, (crossed, 0), (crossed + 1, 0)),
                Ticket(who, SAME_IMAGE, (paired, 0), (paired, 1)),
            ]
    return tickets


def crossed(annotators: int, questions: int, *, both_captions: bool = False) -> list[Ticket]:
    """Have everyone rate a caption of each image, or both, and compare the two."""
    return [*_crossed(range(annotators), range(annotators), questions, both_captions)]


def separate_groups(annotators: int, questions: int, *, both_captions: bool = False) -> list[Ticket]:
    """Have half of the people rate, and the others compare."""
    return [*_crossed(range(annotators // 2), range(annotators // 2, annotators), questions, both_captions)]


def lopsided(annotators: int, questions: int) -> list[Ticket]:
    """Have the first person answer everything, the second a half, the third a third, and so on."""
    everything = crossed(annotators, questions, both_captions=True)
    return [each for each in everything if (each.first[0] + each.annotator) % (each.annotator + 1) == 0]


def _crossed(raters: range, comparers: range, questions: int, both_captions: bool) -> Iterator[Ticket]:
    for image in range(questions):
        yield from (
            Ticket(who, RATING, (image, side), None) for who in raters for side in range(1 + both_captions)
        )
        yield from (Ticket(who, SAME_IMAGE, (image, 0), (image, 1)) for who in comparers)


@dataclass(frozen=True)
class World:
    """An item's quality is its image's plus its caption's. A person sees it through their own noise."""

    image_sd: float = 0.7
    caption_sd: float = 0.7
    #: Added to the gap between an image's two captions, as if easy pairs had been picked.
    least_gap: float = 0.0
    noise: float = 0.7
    #: Comparing's noise, as a multiple of rating's.
    comparing_noise: float = 1.0
    #: The standard deviations of people's log noise, and of their generosity.
    noise_sd: float = 0.2
    bias_sd: float = 0.3
    cuts: tuple[float, ...] = (-1.5, -0.5, 0.5, 1.5)
    tie_margin: float = 0.0
    #: The error in the truth column, or None for no such column.
    truth_error: float | None = None
    seconds_saved: float = 0.0
    #: The standard deviations of log time, between questions and between one person's tasks.
    question_sd: float = 0.3
    pace_sd: float = 0.1
    #: Spreads comparing's times further, and leaves their mean.
    comparing_time_sd: float = 0.0
    #: The share of answers with a pause of one to five minutes.
    pauses: float = 0.0

    def answers(self, tickets: list[Ticket], rng: np.random.Generator) -> list[AnswerRow]:
        who = np.array([each.annotator for each in tickets])
        items = np.array([(each.first, each.second or each.first) for each in tickets])
        images, captions, people = items[..., 0], items[..., 1], who.max() + 1
        count = images.max() + 1
        quality = rng.normal(0, self.image_sd, (count, 1)) + rng.normal(0, self.caption_sd, (count, 2))
        quality += np.sign(quality - quality[:, ::-1]) * self.least_gap / 2
        truth = quality + rng.normal(0, self.truth_error or 0, quality.shape)
        rated = np.array([each.task == RATING for each in tickets])
        noise = (
            self.noise
            * rng.lognormal(0, self.noise_sd, people)[who]
            * np.where(rated, 1, self.comparing_noise)
        )
        first, second = rng.normal(quality[images, captions].T, noise)
        ratings = 1 + np.digitize(first + rng.normal(0, self.bias_sd, people)[who], self.cuts)
        choices = np.where(
            np.abs(first - second) < self.tie_margin, "tie", np.where(first > second, "a", "b")
        )
        truths = truth[images, captions].tolist()
        if self.truth_error is None:
            truths = [[None, None]] * len(who)
        seconds = self._seconds(tickets, who, rated, rng)
        return [
            self._row(*each)
            for each in zip(tickets, ratings.tolist(), choices.tolist(), truths, seconds, strict=True)
        ]

    def _seconds(
        self, tickets: list[Ticket], who: np.ndarray, rated: np.ndarray, rng: np.random.Generator
    ) -> list[float]:
        numbers: dict[object, int] = {}
        question = np.array([numbers.setdefault(each[1:], len(numbers)) for each in tickets])
        people = who.max() + 1
        log_time = (
            rng.normal(0, SPEED_SD, people)[who]
            + rng.normal(0, self.pace_sd, (people, 2))[who, rated.astype(int)]
            + rng.normal(0, self.question_sd, len(numbers))[question]
            + rng.normal(0, TIME_SD, len(who))
        )
        variance = SPEED_SD**2 + self.pace_sd**2 + self.question_sd**2 + TIME_SD**2
        seconds = (SECONDS + self.seconds_saved * rated) * np.exp(log_time - variance / 2)
        pauses = (rng.random(len(who)) < self.pauses) * rng.uniform(60, 300, len(who))
        spread = rng.lognormal(-(self.comparing_time_sd**2) / 2, self.comparing_time_sd, len(who))
        return (seconds * np.where(rated, 1, spread) + pauses).tolist()

    def _row(self, ticket: Ticket, rating: int, choice: str, truth: list[float], seconds: float) -> AnswerRow:
        first, second = ticket.first, ticket.second
        return AnswerRow(
            annotator=f"p{ticket.annotator}",
            task=ticket.task,
            item_a=f"{first[0]}-{first[1]}",
            item_b=f"{second[0]}-{second[1]}" if second else "",
            answer=choice if second else float(rating),
            seconds=seconds,
            truth_a=truth[0],
            truth_b=truth[1] if second else None,
            image_a=str(first[0]),
            image_b=str(second[0]) if second else "",
            annotator_kind="simulated",
            scale_min=1,
            scale_max=len(self.cuts) + 1,
        )

    def gain_in_kappa(self, task: str) -> float:
        """Return comparing's order-free κ less rating's, on what people see, by Sheppard's formula."""
        signal = self.caption_sd**2 + self.image_sd**2 * (task == CROSS_PAIR)
        one, other = self.noise * np.random.default_rng(0).lognormal(0, self.noise_sd, (2, 20_000))

        def kappa(factor: float) -> float:
            correlation = signal / np.sqrt((signal + (factor * one) ** 2) * (signal + (factor * other) ** 2))
            return float(np.arcsin(correlation).mean() * 2 / np.pi)

        return kappa(self.comparing_noise) - kappa(1)
