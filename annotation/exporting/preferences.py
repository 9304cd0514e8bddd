"""Which of two captions of one image people preferred, as a table for TRL's DPO trainer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, groupby
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from annotation.files.disk_rows import DiskRows
from annotation.files.writing import Export
from annotation.models import Answer, Study
from annotation.plan.designs.question_list import caption_words
from annotation.study.counting import choose_criterion, counted_answers
from annotation.study.join_plans import without_nested_loops
from annotation.study.purposes import Purpose
from annotation.vocabulary import RATING, SAME_IMAGE, SIMULATED

PROMPT = "Describe this image in one sentence."
_MESSAGES, _VOTES = ("prompt", "chosen", "rejected"), ("chosen_votes", "rejected_votes", "tie_votes")
COLUMNS = ("prompt", "image", "chosen", "rejected", *_VOTES, "decided_by")
_A, _B = "question__item_a", "question__item_b"


class _Answer(NamedTuple):
    image: str
    context: str
    caption_a: str
    #: None for a rating.
    caption_b: str | None
    value: float


class _Preference(NamedTuple):
    chosen: str
    rejected: str
    chosen_votes: int = 0
    rejected_votes: int = 0
    tie_votes: int = 0
    decided_by: str = "ratings"


@dataclass
class _Tally:
    """What people said of the captions of one image in one context. Captions with the same words are one."""

    texts: list[str] = field(default_factory=list)
    numbers: dict[tuple[str, ...], int] = field(default_factory=dict)
    ratings: defaultdict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    #: For each pair of captions' numbers, the votes for each of them, and for None if it was a tie.
    votes: defaultdict[tuple[int, ...], Counter[int | None]] = field(
        default_factory=lambda: defaultdict(Counter)
    )

    def add(self, answer: _Answer) -> None:
        a = self._number(answer.caption_a)
        if answer.caption_b is None:
            self.ratings[a].append(answer.value)
        elif (b := self._number(answer.caption_b)) != a:
            winner = a if answer.value > 0 else b
            self.votes[min(a, b), max(a, b)][winner if answer.value else None] += 1

    def _number(self, caption: str) -> int:
        number = self.numbers.setdefault(caption_words(caption), len(self.texts))
        if number == len(self.texts):
            self.texts.append(caption)
        return number

    def preferences(self) -> Iterator[_Preference]:
        """Yield each pair that has a winner: by votes or, if nobody compared the two, by mean rating."""
        for pair, votes in sorted(self.votes.items()):
            loser, winner = sorted(pair, key=votes.__getitem__)
            if votes[winner] > votes[loser]:
                texts = self.texts[winner], self.texts[loser]
                yield _Preference(*texts, votes[winner], votes[loser], votes[None], "votes")
        means = {number: round(fmean(given), 9) for number, given in self.ratings.items()}
        for a, b in combinations(sorted(means), 2):
            if means[a] != means[b] and (a, b) not in self.votes:
                winner, loser = (a, b) if means[a] > means[b] else (b, a)
                yield _Preference(self.texts[winner], self.texts[loser])


def export_preferences(
    study: Study, criterion: str | None = None, *, prompt: str = PROMPT, conversational: bool = False
) -> Export:
    """Write a row for each pair of captions with a winner, an image at a time. Audit answers stay held out."""
    answers = counted_answers(study, Purpose.TRAINING, cutoff=study.revision)
    answers = answers.filter(
        criterion=choose_criterion(study, criterion), question__task__in=(RATING, SAME_IMAGE)
    )
    with without_nested_loops():
        is_simulated = answers.filter(annotator__kind=SIMULATED).exists()
    mark = {"basis": "includes simulated answers"} if is_simulated else {}

    def said(role: str, text: str) -> object:
        return [{"role": role, "content": text}] if conversational else text

    def rows() -> Iterator[list[object]]:
        for image, of_image in groupby(_by_image(answers), attrgetter("image")):
            for context, tally in _tallies(of_image).items():
                asked = said("user", f"{context}\n\n{prompt}" if context else prompt)
                for chosen, rejected, *grounds in tally.preferences():
                    replies = said("assistant", chosen), said("assistant", rejected)
                    yield [asked, image, *replies, *grounds, *mark.values()]

    types = dict.fromkeys(_VOTES, int) | dict.fromkeys(_MESSAGES, list if conversational else str)
    return Export([*COLUMNS, *mark], rows(), types)


def _by_image(answers: QuerySet[Answer]) -> Iterator[_Answer]:
    """Read the answers whose captions follow one image and one context, with each image's together."""
    same_prompt = Q(**{f"{_B}__{fact}": F(f"{_A}__{fact}") for fact in ("image", "context")})
    usable = answers.filter(Q(**{_B: None}) | same_prompt, **{f"{_A}__image__isnull": False})
    found = usable.order_by(f"{_A}__image_id", f"{_A}_id", "pk").values_list(
        f"{_A}__image__name", f"{_A}__context", f"{_A}__caption", f"{_B}__caption", "value"
    )
    with without_nested_loops():
        read = DiskRows(found.iterator(), _Answer)
    for answer in read:
        if "" not in (answer.caption_a, answer.caption_b):
            yield answer


def _tallies(answers: Iterable[_Answer]) -> dict[str, _Tally]:
    by_context = defaultdict[str, _Tally](_Tally)
    for answer in answers:
        by_context[answer.context].add(answer)
    return by_context
