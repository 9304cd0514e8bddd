"""Read a study's answers as the columns of an answers file, a few thousand at a time."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any

from django.db import connection
from django.db.models import Case, F, OuterRef, Subquery, TextField, When
from django.db.models.functions import Cast, Length

from annotation.files.facts import Columns
from annotation.files.marks import Marks
from annotation.models import Annotator, Item, Study
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES
from jobs.errors import UserError

_ANSWERS_A_PART, _ITEMS_KEPT = 1000, 200_000
_AS_STORED = ("seconds", "hidden_seconds", "reason", "reason_seconds")
_OF_ANNOTATOR = ("annotator", "annotator_kind", "excluded", "exclusion_reason")
_OF_ITEM = ("item", "truth", "system", "image", "length")
#: True as text, on SQLite and on PostgreSQL.
_TRUE = {"1", "true"}
_NO_ITEM = ("", None, "", "", None)
_CHANGED = "An import was undone, or a person erased, while the answers were being read. Try again."

Facts = tuple[Any, ...]


def answer_columns(study: Study, cutoff: int, *, names: bool = False, task: str = "") -> Iterator[Columns]:
    """Yield each answer's latest revision, or one task's, in the order stored.

    There is a list for each field of `AnswerRow`, and `extra` has the other columns that it was imported with,
    as JSON. The rows of one item or annotator share their text.
    """
    low, high = study.plan.scale
    # Each is read once, so that one who is excluded meanwhile is the same on every row.
    annotators: dict[int | None, Facts] = {}
    items: dict[int | None, Facts] = {}
    undone = study.batches.exclude(undone_at=None)
    undone_before = undone.count()

    def unchanged_items(ids: set[int]) -> list[tuple[int, Facts]]:
        facts = [*_items(ids)]
        # An undo may blank an item that it keeps, and earlier rows have their items' facts from before it.
        if undone.count() != undone_before:
            raise UserError(_CHANGED)
        return facts

    for stored in _stored_columns(study, cutoff, task):
        if len(items) > _ITEMS_KEPT:
            items.clear()
        items[None] = _NO_ITEM
        found: dict[str, Any] = {name: stored[name] for name in (*_AS_STORED, "extra")}
        found |= {name: [*map(sys.intern, stored[name])] for name in ("task", "origin", "criterion")}
        people = _looked_up(stored["annotator"], annotators, lambda ids: _annotators(ids, names))
        found |= zip(_OF_ANNOTATOR, people, strict=True)
        for side in "ab":
            facts = _looked_up(stored[f"item_{side}"], items, unchanged_items)
            found |= zip((f"{fact}_{side}" for fact in _OF_ITEM), facts, strict=True)
        values = [*zip(stored["task"], stored["value"], strict=True)]
        written = {(name, value): TASK_TYPES[name].to_file(value) for name, value in set(values)}
        sides = zip(stored["a_was_left"], found["item_a"], found["item_b"], strict=True)
        marked = zip(stored["caption"], stored["marks"], strict=True)
        yield found | {
            "answer": [*map(written.__getitem__, values)],
            "left_item": [
                "" if a_was_left is None else a if a_was_left in _TRUE else b for a_was_left, a, b in sides
            ],
            "answered_at": _iso_moments(stored["answered_at"]),
            "scale_min": [low] * len(values),
            "scale_max": [high] * len(values),
            "late": [*map(_TRUE.__contains__, stored["late"])],
            "marks": [marks and _marks(caption, marks) for caption, marks in marked],
        }


def _stored_columns(study: Study, cutoff: int, task: str) -> Iterator[dict[str, Sequence[Any]]]:
    answers = counted_answers(study, Purpose.RECORD, cutoff=cutoff).order_by("pk")
    if task:
        answers = answers.filter(question__task=task)
    caption = Item.objects.filter(pk=OuterRef("question__item_a")).values("caption")
    selected: dict[str, Any] = {
        **{name: name for name in (*_AS_STORED, "criterion", "value", "annotator")},
        **{name: f"question__{name}" for name in ("task", "origin", "item_a", "item_b")},
        # The casts spare Django's conversion of each value, which takes longer than the query.
        **{name: Cast(name, TextField()) for name in ("a_was_left", "late", "extra", "marks")},
        "answered_at": Cast("answered_at", TextField()) if _keeps_times_as_text() else F("answered_at"),
        # Captions are long, so only those that were marked are read.
        "caption": Case(When(marks__isnull=False, then=Subquery(caption))),
    }
    rows = answers.values_list(*selected.values()).iterator(_ANSWERS_A_PART)
    while some := [*islice(rows, _ANSWERS_A_PART)]:
        yield dict(zip(selected, zip(*some, strict=True), strict=True))


def _looked_up(
    ids: Sequence[int | None], known: dict[int | None, Facts], read: Callable[[set[Any]], Iterable[Any]]
) -> Iterator[Facts]:
    """Give a column for each fact about these ids. Those that are not `known` yet are read, and kept there."""
    if unknown := set(filterfalse(known.__contains__, ids)):
        known.update(read(unknown))
        if unknown.difference(known):
            raise UserError(_CHANGED)
    return zip(*map(known.__getitem__, ids), strict=True)


def _annotators(ids: set[int], names: bool) -> Iterator[tuple[int, Facts]]:
    fields = ("pk", "code", "name", "participant", "kind", "excluded", "exclusion_reason")
    found = Annotator.objects.filter(pk__in=ids).values_list(*fields)
    for pk, code, name, participant, kind, excluded, reason in found:
        known_as = names and (name or participant)
        yield pk, (f"{known_as} ({code})" if known_as else code, kind, excluded, reason if excluded else "")


def _items(ids: set[int]) -> Iterator[tuple[int, Facts]]:
    fields = ("pk", "code", "truth", "system", "image__name", "caption_length")
    found = Item.objects.filter(pk__in=ids).values_list(*fields, Length("caption"))
    for pk, code, truth, system, image, stated_length, length in found:
        yield pk, (code, truth, sys.intern(system), sys.intern(image or ""), length or stated_length)


def _keeps_times_as_text() -> bool:
    return connection.vendor == "sqlite"


def _iso_moments(moments: Sequence[Any]) -> list[str]:
    if _keeps_times_as_text():
        return [f"{moment.replace(' ', 'T')}+00:00" if moment else "" for moment in moments]
    return [moment.isoformat() if moment else "" for moment in moments]


def _marks(caption: str, stored: str) -> Marks | None:
    marks = json.loads(stored)
    return Marks.from_stored(sys.intern(caption), marks) if marks else None
