"""Questions and tickets as plain rows, which the answer cycle reads in place of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from annotation.task_types import TASK_TYPES
from annotation.task_types.base import TaskType

#: Selects a `Question` from `annotation_question q`, given `QUESTION_JOINS`.
QUESTION_COLUMNS = """q.id, q.task, q.origin, q.key, q.expected, q.feedback,
    a.id, a.caption, a.context, a.image_id, ia.digest, ia.url,
    b.id, b.caption, b.context, b.image_id, ib.digest, ib.url"""
QUESTION_JOINS = """
    LEFT JOIN annotation_item a ON a.id = q.item_a_id LEFT JOIN annotation_image ia ON ia.id = a.image_id
    LEFT JOIN annotation_item b ON b.id = q.item_b_id LEFT JOIN annotation_image ib ON ib.id = b.image_id"""
_OWN, _ITEM_A, _ITEM_B, _REST = slice(6), slice(6, 12), slice(12, 18), slice(18, None)


class Item(NamedTuple):
    pk: int
    caption: str
    context: str
    image: int | None
    digest: str | None
    url: str | None


class Question(NamedTuple):
    pk: int
    task: str
    origin: str
    key: str
    #: As JSON text.
    expected: str | None
    feedback: str
    #: Item a, and item b if there is one.
    items: tuple[Item, ...]

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        """Read a row that begins with `QUESTION_COLUMNS`."""
        item_a, item_b = Item._make(row[_ITEM_A]), Item._make(row[_ITEM_B])
        items = (item_a,) if item_b.pk is None else (item_a, item_b)
        return cls._make((*row[_OWN], items))

    @property
    def task_type(self) -> TaskType:
        return TASK_TYPES[self.task]

    @property
    def images(self) -> set[int | None]:
        return {item.image for item in self.items}


@dataclass(slots=True)
class Ticket:
    question: Question
    pk: int
    code: str
    block: int
    position: int
    left_item: int
    state: str
    holds_place: bool
    late: bool = False
    lease_half_gone: bool = False

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        """Read a row of `QUESTION_COLUMNS`, and then the other fields in order."""
        return cls(Question.from_row(row), *row[_REST])

    @property
    def a_is_left(self) -> bool:
        return self.left_item == self.question.items[0].pk
