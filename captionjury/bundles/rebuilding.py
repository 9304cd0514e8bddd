"""Write a bundle's checked tables into an empty study, in short transactions so that no annotator waits."""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model

from annotation import vocabulary as words
from annotation.importing import bulk
from annotation.importing.history import BUNDLE_SOURCE
from annotation.importing.numbering import can_be_asked, number_askable
from annotation.models import Annotator, Answer, Batch, Image, Item, Question, Reference, Study, Ticket
from annotation.models.answers import new_ticket_code
from annotation.task_types import question_key
from captionjury.bundles.working_copy import WorkingCopy
from jobs.kinds import Progress

T = TypeVar("T")
#: A row's fields by name, with values as the database takes them.
Fields = dict[str, Any]

_IMAGE = "LEFT JOIN images image ON image.name = own.image"
_ITEMS = "LEFT JOIN items a ON a.id = {0}.item_a LEFT JOIN items b ON b.id = {0}.item_b"
_ASKED = "LEFT JOIN questions q ON q.id = own.question LEFT JOIN annotators who ON who.id = own.annotator"


class Rebuilder:
    """Stores the tables. It sets the study's counters on the object, and leaves saving them to its caller."""

    def __init__(self, study: Study, tables: WorkingCopy, progress: Progress) -> None:
        self.study, self.tables, self.progress = study, tables, progress
        # With its own questions marked as designed and its tickets in place, a preset finds nothing to add.
        kinds = {False, *(bool(each) for (each,) in tables.query("SELECT DISTINCT designed FROM questions"))}
        self.batches = {
            designed: Batch.objects.create(
                study=study, source=BUNDLE_SOURCE, designed=designed, published=True
            )
            for designed in kinds
        }
        self.common = {"study": study, "batch": self.batches[False]}
        #: Each stored row's id, in the order of its table.
        self._ids: dict[type[Model], array[int]] = {}
        self._pace = bulk.Pace()
        self._adapt_moment = connection.ops.adapt_datetimefield_value

    def write(self, digests: dict[str, str]) -> None:
        """Store every table. `digests` has the content hash of each image file in the bundle."""
        with bulk.large_cache():
            self._insert(Image, self._images(digests), **self.common)
            self._insert(Reference, self._references(), batch=self.batches[False])
            self._create(Item, self._items())
            self._insert(Question, self._questions(), study=self.study)
            self._create(Annotator, self._annotators())
            self._insert(Ticket, self._tickets(), study=self.study, state=Ticket.State.ANSWERED)
            self._insert(Answer, self._answers(), study=self.study)
        self.study.revision = self.tables.counts["answers"]
        self.study.items_revision = int(bool(self.tables.counts["items"]))

    def _parts(self, model: type[Model], rows: Iterable[T]) -> Iterator[list[T]]:
        rest, ids = iter(rows), self._ids.setdefault(model, array("q"))
        while some := [*islice(rest, self._pace.rows)]:
            self.progress(0.8, f"Storing the {model._meta.verbose_name_plural}: {len(ids):,} so far")
            yield some

    def _create(self, model: type[Model], rows: Iterable[Model]) -> None:
        for some in self._parts(model, rows):
            with self._pace.turn(len(some)):
                self._ids[model].extend(each.pk for each in model._default_manager.bulk_create(some))

    def _insert(self, model: type[Model], rows: Iterable[Fields], **shared: Any) -> None:
        for some in self._parts(model, rows):
            values = [tuple(each.values()) for each in some]
            with self._pace.turn(len(some)), transaction.atomic():
                self._ids[model].extend(bulk.insert(model, [*some[0]], values, **shared))

    def _id(self, model: type[Model], row: int | None) -> Any:
        """Return the id under which a table's row was stored, or None for no row."""
        return row and self._ids[model][row - 1]

    def _moment(self, moment: datetime | None) -> Any:
        return moment and self._adapt_moment(moment)

    def _images(self, digests: dict[str, str]) -> Iterator[Fields]:
        for (each,) in self.tables.records("images"):
            yield {"name": each.name, "url": each.url, "digest": digests.get(each.file, "")}

    def _references(self) -> Iterator[Fields]:
        for each, image in self.tables.records("references", "image.rowid", _IMAGE):
            yield {"image": self._id(Image, image), "text": each.text}

    def _items(self) -> Iterator[Item]:
        also = "image.rowid, image.file != '' OR image.url != ''"
        captions = Counter(
            self._id(Image, image)
            for each, image, is_shown in self.tables.records("items", also, _IMAGE)
            if can_be_asked(each, is_shown)
        )
        for each, image, is_shown in self.tables.records("items", also, _IMAGE):
            fields = each.model_dump(exclude={"id", "image"})
            item = Item(code=each.id, image_id=self._id(Image, image), **fields, **self.common)
            if can_be_asked(item, is_shown):
                number_askable(self.study, item, captions[item.image_id])
            yield item

    def _questions(self) -> Iterator[Fields]:
        also = "a.rowid, b.rowid, (SELECT count(*) FROM tickets WHERE question = own.id AND holds_place)"
        for each, a, b, taken in self.tables.records("questions", also, _ITEMS.format("own")):
            first, second = self._id(Item, a), self._id(Item, b)
            self.study.taken += taken
            if each.origin == words.AUDIT:
                self.study.taken_audit += taken
            fields = each.model_dump(exclude={"id", "designed"})
            yield fields | {
                "batch": self.batches[each.designed].pk,
                "item_a": first,
                "item_b": second,
                "key": question_key(each.task, first, second),
                "taken": taken,
                "expected": _json(fields["expected"]),
            }

    def _annotators(self) -> Iterator[Annotator]:
        tickets = "SELECT count(*) FROM tickets JOIN questions q ON q.id = question WHERE annotator = own.id"
        also = f"({tickets}), ({tickets} AND q.origin = '{words.PRACTICE}')"
        for each, answered, practised in self.tables.records("annotators", also):
            fields = each.model_dump(exclude={"id"})
            yield Annotator(code=each.id, answered=answered, practised=practised, **fields, **self.common)

    def _tickets(self) -> Iterator[Fields]:
        also, joins = (
            "q.rowid, who.rowid, q.task, q.item_a, a.rowid, b.rowid",
            f"{_ASKED} {_ITEMS.format('q')}",
        )
        for each, question, who, task, item_a, a, b in self.tables.records("tickets", also, joins):
            first, second = self._id(Item, a), self._id(Item, b)
            dealt_at = self._moment(each.dealt_at)
            yield each.model_dump() | {
                "code": new_ticket_code(),
                "question": self._id(Question, question),
                "annotator": self._id(Annotator, who),
                "key": question_key(task, first, second),
                "left_item": first if each.left_item == item_a else second,
                "dealt_at": dealt_at,
                "expires_at": dealt_at,
            }

    def _answers(self) -> Iterator[Fields]:
        also = "own.rowid, q.rowid, q.designed, who.rowid, t.rowid"
        joins = f"{_ASKED} LEFT JOIN tickets t ON t.question = own.question AND t.annotator = own.annotator"
        for each, number, question, designed, who, ticket in self.tables.records("answers", also, joins):
            fields = each.model_dump()
            yield fields | {
                "batch": None if ticket else self.batches[designed].pk,
                "question": self._id(Question, question),
                "annotator": self._id(Annotator, who),
                "ticket": self._id(Ticket, ticket),
                "study_revision": number,
                "answered_at": self._moment(each.answered_at),
                "marks": _json(fields["marks"]),
            }


def _json(value: object) -> str | None:
    return None if value is None else json.dumps(value)
