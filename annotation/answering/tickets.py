"""Questions and tickets as the answer cycle reads them."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Side(NamedTuple):
    item: int
    caption: str
    context: str
    image: int | None
    digest: str | None
    url: str | None


class Asked(NamedTuple):
    pk: int
    task: str
    origin: str
    key: str
    #: As JSON text.
    expected: str | None
    feedback: str
    #: Item a, and item b if there is one.
    sides: tuple[Side, ...]

    @classmethod
    def of(cls, row: tuple[Any, ...]) -> "Asked":
        """From a row that begins with `ASKED`."""
        first = Side._make(row[6:12])
        return cls._make((*row[:6], (first,) if row[12] is None else (first, Side._make(row[12:18]))))

    @property
    def images(self) -> set[int | None]:
        return {side.image for side in self.sides}


@dataclass(slots=True)
class Card:
    """A ticket."""

    question: Asked
    pk: int
    code: str
    block: int
    position: int
    left_item: int
    state: str
    holds_place: bool
    late: bool = False
    #: Over half of its lease has gone.
    ageing: bool = False

    @property
    def a_is_left(self) -> bool:
        return self.left_item == self.question.sides[0].item


ASKED = """q.id, q.task, q.origin, q.key, q.expected, q.feedback,
    a.id, a.caption, a.context, a.image_id, ia.digest, ia.url,
    b.id, b.caption, b.context, b.image_id, ib.digest, ib.url"""
ASKED_WIDTH = 18
SIDES = """LEFT JOIN annotation_item a ON a.id = q.item_a_id LEFT JOIN annotation_image ia ON ia.id = a.image_id
    LEFT JOIN annotation_item b ON b.id = q.item_b_id LEFT JOIN annotation_image ib ON ib.id = b.image_id"""
