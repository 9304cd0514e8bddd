"""The questions that nobody has begun, for when random draws keep meeting ones that somebody has."""

from collections import deque
from functools import lru_cache
from itertools import islice

from django.db.models import Exists, OuterRef

from annotation.answering import drawing
from annotation.answering.visit import Desk
from annotation.models import Question, Ticket
from annotation.task_types import question_key
from annotation.vocabulary import ACTIVE, AUDIT, RANDOM, RATING

#: Finding them reads the whole study. Above this many items, a process does that once and keeps the list.
LARGE = 1000
MOST = 200_000


def blocks(task: str, origin: str, twin_origin: str, twin_repeat: int, twin_was_dealt: object) -> bool:
    """Whether a question on the same items rules out a new one of this origin."""
    if task == RATING:
        # An audit rating must not bar its item from being scored, so origins do not block each other.
        return (twin_origin, twin_repeat) == (origin, 0)
    if origin == RANDOM:
        return twin_origin in (RANDOM, AUDIT)
    # A pair that is only queued has taught the ranker nothing, and is withdrawn.
    return twin_origin != ACTIVE or bool(twin_was_dealt)


class Leftovers:
    def __init__(self, study: int, askable: int, task: str, origin: str) -> None:
        self.study, self.askable, self.task, self.origin = study, askable, task, origin
        self._pairs, self._whole = deque[drawing.Pair](), False

    @property
    def spent(self) -> bool:
        return self._whole and not self._pairs

    def pairs(self) -> deque[drawing.Pair]:
        """Some may have been begun since they were listed. Whoever finds one removes it."""
        if not (self._pairs or self._whole):
            known = Question.objects.filter(study=self.study, task=self.task).values_list(
                "key", "origin", "repeat", Exists(Ticket.objects.filter(question=OuterRef("pk")))
            )
            asked = {row[0] for row in known.iterator(10_000) if blocks(self.task, self.origin, *row[1:])}
            every = drawing.every_question(self.study, self.askable, self.task)
            self._pairs.extend(islice((p for p in every if question_key(self.task, *p) not in asked), MOST))
            self._whole = len(self._pairs) < MOST
        return self._pairs


def leftovers(desk: Desk, task: str, origin: str) -> Leftovers:
    about = (desk.study, desk.askable, task, origin)
    return _kept(about, desk.items_revision, desk.settings) if desk.askable > LARGE else Leftovers(*about)


@lru_cache(maxsize=32)
def _kept(about: tuple[int, int, str, str], _items_revision: int, _settings: str) -> Leftovers:
    return Leftovers(*about)
