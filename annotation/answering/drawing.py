"""Begin a new random question, at a cost that does not grow with the study until few are left."""

import random
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal

from django.db.models import Exists, OuterRef

from annotation import models
from annotation.answering.claims import claim_key
from annotation.answering.sql import Sql
from annotation.answering.tickets import Question
from annotation.answering.visit import Visit
from annotation.answering.waiting import by_id
from annotation.task_types import TASK_TYPES, question_key
from annotation.task_types.base import DrawnItem, Pair
from annotation.vocabulary import ACTIVE, AUDIT, RANDOM

TRIES = 20
#: Listing the questions that nobody has begun reads the whole study. Above this many items, a process keeps the list.
LARGE = 1000
_MOST_LISTED = 200_000

_ITEM = "SELECT id, image_id FROM annotation_item WHERE study_id = %s AND {} = %s"
_OTHER_CAPTIONS = (
    "SELECT id, image_id FROM annotation_item WHERE image_id = %s AND paired_number < %s AND id <> %s"
)
_ON_SAME_ITEMS = """SELECT q.origin, q.repeat, EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = q.id)
    FROM annotation_question q WHERE q.study_id = %s AND q.key = %s"""
_IS_QUEUED = f"SELECT 1 FROM annotation_question WHERE study_id = %s AND key = %s AND origin = '{ACTIVE}'"
_MET = "SELECT 1 FROM annotation_ticket WHERE annotator_id = %s AND key = %s LIMIT 1"
_WITHDRAW = f"DELETE FROM annotation_question WHERE study_id = %s AND key = %s AND origin = '{ACTIVE}'"
_ADD = """INSERT INTO annotation_question
    (study_id, task, origin, item_a_id, item_b_id, key, wanted, repeat, taken, priority, feedback)
    VALUES (%s, %s, %s, %s, %s, %s, %s, 0, 0, 0, '') RETURNING id"""


@dataclass
class StudyItems:
    """Draws a study's items by their gapless numbers."""

    sql: Sql
    study_id: int
    askable: int
    paired: int

    def draw_pairs(self, task: str) -> Iterator[tuple[Pair, set[int]]]:
        """Yield a few random questions, each with its images, for a caller that may refuse some."""
        for _ in range(TRIES if TASK_TYPES[task].can_draw(self) else 0):
            if items := TASK_TYPES[task].draw(self):
                item_b = items[1].pk if len(items) > 1 else None
                yield (items[0].pk, item_b), {item.image for item in items}

    def sample(self, count: int) -> list[DrawnItem]:
        return [self._item("askable_number", number) for number in random.sample(range(self.askable), count)]

    def two_of_one_image(self) -> list[DrawnItem]:
        first = self._item("paired_number", random.randrange(self.paired))
        others = self.sql.rows(_OTHER_CAPTIONS, first.image, self.paired, first.pk)
        return [first, DrawnItem(*random.choice(others))]

    def _item(self, numbering: str, number: int) -> DrawnItem:
        return DrawnItem(*self.sql.rows(_ITEM.format(numbering), self.study_id, number)[0])


class RandomQuestions:
    """Adds a question of one task and origin that the visit's annotator may be given."""

    def __init__(self, visit: Visit, task: str, origin: str) -> None:
        self.visit, self.task, self.origin = visit, task, origin
        study = visit.study
        self.items = StudyItems(visit.sql, study.pk, study.askable, study.paired)
        self.are_possible = TASK_TYPES[task].can_draw(self.items)
        self.unbegun = _Unbegun()
        if study.askable > LARGE:
            self.unbegun = _kept_list(
                study.pk, study.askable, study.items_revision, study.settings, task, origin
            )

    def draw(self, avoiding: set[int | None]) -> Question | None:
        """Try a few at random, and prefer one that shows none of these images."""
        if self.unbegun.is_complete and not self.unbegun.pairs:
            return None
        second_best = None
        for pair, images in self.items.draw_pairs(self.task):
            if not self._obstacle(pair):
                if avoiding.isdisjoint(images):
                    return self._add(pair)
                second_best = pair
        return self._add(second_best) if second_best else None

    def search(self) -> Question | None:
        """Go through the questions that nobody has begun, for when draws keep meeting ones that somebody has."""
        pairs = self.unbegun.pairs
        if self.visit.study.askable > LARGE and (pairs or not self.unbegun.is_complete):
            # All of a process's visits read and change the one list that it keeps.
            self.visit.require_alone()
            # The list drops the questions that this transaction begins, and a rollback makes them unbegun again.
            self.visit.sql.on_rollback(_kept_list.cache_clear)
        if not (pairs or self.unbegun.is_complete):
            pairs.extend(islice(self._list_unbegun(), _MOST_LISTED))
            self.unbegun.is_complete = len(pairs) < _MOST_LISTED
        for _ in range(len(pairs)):
            if not (obstacle := self._obstacle(pairs[0])):
                return self._add(pairs[0])
            if obstacle == "begun":
                pairs.popleft()
            else:
                pairs.rotate(-1)
        return None

    def _list_unbegun(self) -> Iterator[Pair]:
        study = self.visit.study
        was_dealt = Exists(models.Ticket.objects.filter(question=OuterRef("pk")))
        known = models.Question.objects.filter(study=study.pk, task=self.task)
        rows = known.values_list("key", "origin", "repeat", was_dealt).iterator(10_000)
        begun = {key for key, *existing in rows if self._is_barred_by(*existing)}
        pairs = every_question(study.pk, study.askable, self.task)
        return (pair for pair in pairs if question_key(self.task, *pair) not in begun)

    def _obstacle(self, pair: Pair) -> Literal["begun", "met", "failed"] | None:
        """Say whether the study has this question, the annotator has met it, or its image failed for them."""
        if not self._failed_items.isdisjoint(pair):
            return "failed"
        sql, key = self.visit.sql, question_key(self.task, *pair)
        existing = sql.rows(_ON_SAME_ITEMS, self.visit.study.pk, key)
        if any(self._is_barred_by(*each) for each in existing):
            return "begun"
        return "met" if existing and sql.value(_MET, self.visit.annotator.pk, key) else None

    @cached_property
    def _failed_items(self) -> set[int]:
        if not self.visit.failed_images:
            return set()
        return set(
            models.Item.objects.filter(image__in=self.visit.failed_images).values_list("pk", flat=True)
        )

    def _is_barred_by(self, origin: str, repeat: int, was_dealt: object) -> bool:
        """Say whether a question like this, on the same items, rules out a new one."""
        if not TASK_TYPES[self.task].compares:
            # An audit rating must not bar its item from being scored, so origins do not bar each other.
            return origin == self.origin and repeat == 0
        if self.origin == RANDOM:
            return origin in (RANDOM, AUDIT)
        # A pair that is only queued has taught the ranker nothing, and is withdrawn.
        return origin != ACTIVE or bool(was_dealt)

    def _add(self, pair: Pair) -> Question:
        visit, key = self.visit, question_key(self.task, *pair)
        claim_key(visit, key)
        if visit.shared and self._obstacle(pair):
            # Another visit has begun it since it was drawn.
            visit.require_alone()
        holds_out = self.origin == AUDIT and TASK_TYPES[self.task].compares
        if holds_out and visit.sql.value(_IS_QUEUED, visit.study.pk, key):
            visit.require_alone()
            visit.sql.run(_WITHDRAW, visit.study.pk, key)
        wanted = visit.plan.audit_answers if self.origin == AUDIT else visit.plan.answers_per_question
        return by_id(visit, visit.sql.value(_ADD, visit.study.pk, self.task, self.origin, *pair, key, wanted))


@dataclass
class _Unbegun:
    #: Some may have been begun since they were listed. Whoever finds one removes it.
    pairs: deque[Pair] = field(default_factory=deque)
    is_complete: bool = False


@lru_cache(maxsize=32)
def _kept_list(*_what_it_depends_on: object) -> _Unbegun:
    return _Unbegun()


def every_question(study_id: int, askable: int, task: str) -> Iterator[Pair]:
    """Yield all of a task's possible questions, shuffled. This reads every item."""
    by_image: dict[int | None, list[int]] = defaultdict(list)
    items = models.Item.objects.filter(study=study_id, askable_number__lt=askable)
    for item, image in items.values_list("pk", "image_id"):
        by_image[image].append(item)
    groups = [random.sample(group, len(group)) for group in by_image.values()]
    random.shuffle(groups)
    return TASK_TYPES[task].every_question(groups)
