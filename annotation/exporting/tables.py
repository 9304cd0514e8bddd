"""A study's answers and items as tables."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from annotation.exporting.answer_columns import answer_columns
from annotation.files import items as items_file
from annotation.files.answers import COLUMNS, AnswerRow, as_columns, as_rows
from annotation.files.facts import Columns
from annotation.files.lines import normal_name
from annotation.files.writing import Export, RowsByColumn
from annotation.leaderboard.derived_answers import update_derived_answers
from annotation.models import Answer, Item, Study
from annotation.study.names import Disclosure

#: Earlier releases kept an imported column of this name among the others. It is exported under the same name still.
_FORMERLY_EXTRA = "reason"
#: The columns of answers and of spans that are not text. `answer` is, since it may be a rating or a side.
_ANSWER_TYPES: dict[str, type] = {
    **dict.fromkeys(("seconds", "hidden_seconds", "reason_seconds", "truth_a", "truth_b"), float),
    **dict.fromkeys(("scale_min", "scale_max", "length_a", "length_b", "start", "end", "answer_number"), int),
    **dict.fromkeys(("excluded", "late"), bool),
}
_ITEM_TYPES: dict[str, type] = {"truth": float, items_file.WITHDRAWN: bool}

Rows = Iterator[tuple[AnswerRow, list[list[str]]]]
#: Makes a table's columns from some answers and their other columns, which come last.
Layout = Callable[[Columns, list[list[str | None]]], list[Sequence[object]]]


def answer_rows(study: Study, *, names: bool = False) -> Rows:
    """Yield each answer's latest revision, in the order stored, with the extra columns it was imported with."""
    parts = answer_columns(study, _revision(study), names=names)
    return chain.from_iterable(zip(as_rows(part), _decoded(part["extra"]), strict=True) for part in parts)


def streamed_answers(study: Study, task: str = "") -> Iterator[AnswerRow]:
    """Yield the same answers, or one task's, without those columns."""
    return chain.from_iterable(map(as_rows, answer_columns(study, _revision(study), task=task)))


def _decoded(texts: list[str]) -> Iterator[Any]:
    return map({text: json.loads(text) for text in set(texts)}.__getitem__, texts)


def _revision(study: Study) -> int:
    return Study.objects.values_list("revision", flat=True).get(pk=study.pk)


def export_answers(
    study: Study, *, names: bool = False, viewer: bool = False, captions: bool = False
) -> Export:
    update_derived_answers(study)
    if captions:
        columns = (*COLUMNS, "caption_a", "caption_b")
        return answers_with_extras(study, columns, _with_captions(study), names=names, viewer=viewer)
    return answers_with_extras(study, COLUMNS, _row_for_each, names=names, viewer=viewer)


def _row_for_each(part: Columns, others: list[list[str | None]]) -> list[Sequence[object]]:
    marks = [each and each.as_cell() for each in part["marks"]]
    return [*(part[name] for name in AnswerRow._fields[:-1]), marks, *others]


def _with_captions(study: Study) -> Layout:
    # Read at the first answer, and so after the cut-off: no answer's item is newer.
    @cache
    def captions() -> dict[str, str]:
        return dict(Item.objects.of(study).values_list("code", "caption").iterator())

    def lay_out(part: Columns, others: list[list[str | None]]) -> list[Sequence[object]]:
        both = [[*map(captions().get, part[side])] for side in ("item_a", "item_b")]
        return _row_for_each(part, [*both, *others])

    return lay_out


def answers_with_extras(
    study: Study,
    columns: Sequence[str],
    lay_out: Layout,
    *,
    names: bool,
    task: str = "",
    viewer: bool = False,
) -> Export:
    """Lay out the answers, or one task's, under these columns and then those that they were imported with.

    A viewer gets pseudonyms, and none of those other columns: they are where worker ids and addresses live.
    """
    cutoff = _revision(study)
    extras = [] if viewer else _extra_names(_first_imported(study, cutoff, task), merged=_FORMERLY_EXTRA)
    disclosure = Disclosure(study, names=False)

    def cells_of(part: Columns) -> list[Sequence[object]]:
        cells = {text: dict(json.loads(text)) for text in set(part["extra"])}
        each = [*map(cells.__getitem__, part["extra"])]
        if any(_FORMERLY_EXTRA in other for other in cells.values()):
            reasons = zip(each, part["reason"], strict=True)
            part["reason"] = [other.get(_FORMERLY_EXTRA) or reason for other, reason in reasons]
        if viewer:
            part = as_columns(map(disclosure.row, as_rows(part)))
        return lay_out(part, [[other.get(name) for other in each] for name in extras])

    parts = answer_columns(study, cutoff, names=names and not viewer, task=task)
    return _with_extras(columns, _ANSWER_TYPES, extras, RowsByColumn(map(cells_of, parts)))


def _first_imported(study: Study, cutoff: int, task: str) -> QuerySet[Answer]:
    """Select each import's first answer. An import gives all of its answers the same other columns."""
    imported = Answer.objects.filter(batch=OuterRef("pk"), study_revision__lte=cutoff)
    if task:
        imported = imported.filter(question__task=task)
    first = Subquery(imported.order_by("pk").values("pk")[:1])
    firsts = study.batches.filter(published=True).values_list(first, flat=True)
    return Answer.objects.filter(pk__in=[*firsts])


def export_items(study: Study) -> Export:
    items = Item.objects.of(study).order_by("pk")
    marked = [items_file.WITHDRAWN] if items.filter(withdrawn=True).exists() else []
    rows = items.values_list(
        "code", "image__name", "caption", "system", "context", "truth", "fold", *marked, "extra"
    )
    extras = _extra_names(items)
    filled = ([*row, *map(dict(extra).get, extras)] for *row, extra in rows.iterator())
    return _with_extras((*items_file.ROLES, *marked), _ITEM_TYPES, extras, filled)


def _extra_names(holders: QuerySet[Any], merged: str = "") -> list[str]:
    """List the other columns that these rows were imported with, but for the one that is `merged`."""
    extras = holders.exclude(extra=[]).order_by("pk").values_list("extra", flat=True).iterator()
    return [*dict.fromkeys(name for extra in extras for name, _ in extra if name != merged)]


def _with_extras(
    columns: Sequence[str], types: dict[str, type], names: list[str], rows: Iterable[Sequence[object]]
) -> Export:
    """Head rows that have these columns, and then the other columns of these names."""
    # A reader takes "Notes" and "notes" for one name, and refuses a file that has both.
    headers, taken = [], {*columns}
    for name in names:
        header = name
        while normal_name(header) in taken:
            header = f"original_{header}"
        headers.append(header)
        taken.add(normal_name(header))
    # An imported column is text, even under a name that another table has for a number.
    types = {name: types[name] for name in columns if name in types}
    return Export([*columns, *headers] if headers else columns, rows, types)
