"""The answers file: what `export` writes, and what `import_answers` and `analyze` read."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from annotation import vocabulary as words
from annotation.files import label_tasks, layouts, spans
from annotation.files.disk_list import DiskList, packed, unpacked
from annotation.files.facts import Columns, Facts
from annotation.files.formats import Format
from annotation.files.lines import TextList
from annotation.files.marks import CELL_COLUMN, BadMarks, Marks
from annotation.files.naming import system_item
from annotation.files.tables import MISSING, Roles, Row, Table, read_parts
from annotation.files.texts import GUESSED, TextEncoding
from annotation.task_types import TASK_TYPES, TASKS, infer_task


class AnswerRow(NamedTuple):
    """The fields are the file's `COLUMNS`, in order."""

    annotator: str
    task: str
    item_a: str
    item_b: str
    answer: float | str
    criterion: str = words.DEFAULT_CRITERION
    seconds: float | None = None
    origin: str = words.FIXED
    truth_a: float | None = None
    truth_b: float | None = None
    system_a: str = ""
    system_b: str = ""
    image_a: str = ""
    image_b: str = ""
    left_item: str = ""
    answered_at: str = ""
    annotator_kind: str = words.PERSON
    excluded: bool = False
    scale_min: int | None = None
    scale_max: int | None = None
    exclusion_reason: str = ""
    length_a: int | None = None
    length_b: int | None = None
    hidden_seconds: float | None = None
    late: bool = False
    reason: str = ""
    reason_seconds: float | None = None
    #: Only a spans answer has them. Its `answer` is their number.
    marks: Marks | None = None

    def cells(self) -> tuple[object, ...]:
        return (*self[:-1], self.marks.as_cell()) if self.marks else self


COLUMNS = (*AnswerRow._fields[:-1], CELL_COLUMN)
ROLES = (*COLUMNS, "image", "caption_a", "caption_b")
#: Those of an answers file, and those of a spans file.
ANY_ROLES = (*ROLES, *spans.ROLES)
KNOWN = {*ROLES, "item", "start", "end", "label", *layouts.KNOWN}

LABEL_ADVICE = "If it is a label, say what it means (--choice)."
_LONGEST_CELL = 131_072

#: In a file of ratings, the roles of the one item may go without their "_a".
_PLAIN_ROLES = {
    "id": "item_a",
    "item": "item_a",
    "system": "system_a",
    "truth": "truth_a",
    "caption": "caption_a",
}
_COMPARISON_ROLES = {"left_item", *(role for role in ROLES if role.endswith("_b"))}
_OUTCOMES = {"a": "a", "first": "a", "b": "b", "second": "b", "tie": "tie", "equal": "tie", "draw": "tie"}
_DURATIONS = ("seconds", "hidden_seconds", "reason_seconds")
_SIDES = {*_OUTCOMES, "left", "right"}


Entries = Iterable[tuple[Row, AnswerRow]]


@dataclass
class AnswerPart:
    """A few thousand answers, by column."""

    columns: Columns
    #: Gives the row that the answer at a place came from.
    row: Callable[[int], Row]

    def answer(self, at: int) -> AnswerRow:
        return AnswerRow._make(column[at] for column in self.columns.values())


@dataclass
class FilePart(AnswerPart):
    lines: list[int]
    #: The file's own text, by column.
    cells: list[Sequence[str]]


@dataclass
class AnswerFile:
    """A file that has been checked. Its answers wait on disk."""

    #: Its columns, without its rows.
    table: Table
    facts: Facts
    stored: DiskList = field(default_factory=DiskList)
    count: int = 0
    #: Rows whose answer is empty, NA or the like.
    missing: int = 0

    def parts(self) -> Iterator[FilePart]:
        for lines, cells, columns in self.stored:
            lists = [unpacked(each, len(lines)) for each in columns]
            if any(lists[-1]):
                lists[-1] = [text and Marks.from_cell(text) for text in lists[-1]]
            yield FilePart(_settled(lists, self.facts), partial(self._row, lines, cells), lines, cells)

    def _row(self, lines: list[int], cells: list[Sequence[str]], at: int) -> Row:
        return Row(self.table, lines[at], [column[at] for column in cells])

    def __iter__(self) -> Iterator[AnswerRow]:
        return itertools.chain.from_iterable(as_rows(part.columns) for part in self.parts())

    @property
    def answers(self) -> list[AnswerRow]:
        return [*self]


def read_answers(
    path: Path, roles: Roles | None = None, *, name: str = "", encoding: TextEncoding = GUESSED
) -> AnswerFile:
    file, facts = None, Facts()
    for part in _answer_tables(read_parts(path, KNOWN, roles, name=name, encoding=encoding)):
        table, answered, columns = _parse(part, facts)
        file = file or AnswerFile(replace(table, rows=[]), facts)
        cells: list[Any] = answered.by_column
        columns[-1] = [marks and marks.as_cell() for marks in columns[-1]]
        if table.format != Format.TEXT:
            cells, columns = _plain(cells), _plain(columns)
        if answered.rows:
            file.stored.add(([row.line for row in answered.rows], cells, [*map(packed, columns)]))
        file.count += len(answered.rows)
        file.missing += len(table.rows) - len(answered.rows)
        # Rows and their table point at each other, which would leave them to the garbage collector.
        part.rows.clear()
    assert file
    facts.close(file.table)
    return file


def as_rows(columns: Columns) -> Iterator[AnswerRow]:
    return map(AnswerRow._make, zip(*(columns[name] for name in AnswerRow._fields), strict=True))


def as_columns(answers: Iterable[AnswerRow]) -> Columns:
    return dict(zip(AnswerRow._fields, map(list, zip(*answers, strict=True)), strict=True))


def _settled(lists: list[list[Any]], facts: Facts) -> Columns:
    return facts.settled(dict(zip(AnswerRow._fields, lists, strict=True)))


def _answer_tables(parts: Iterator[Table]) -> Iterator[Table]:
    """Pass on an answers file's parts. A spans file makes one, since an answer's rows may lie anywhere in it."""
    parts = layouts.as_answers(parts)
    for part in parts:
        yield spans.as_answers(itertools.chain([part], parts), ROLES) if part.has_spans else part


def _plain(lists: list[list[Any]]) -> list[list[Any]]:
    return [[str(each) if type(each) is TextList else each for each in values] for values in lists]


def parse_answers(table: Table) -> tuple[list[AnswerRow], int]:
    """Read the answers, and count the rows with none."""
    [table] = _answer_tables(iter([table]))
    facts = Facts()
    table, answered, columns = _parse(table, facts)
    facts.close(table)
    return [*as_rows(_settled(columns, facts))], len(table.rows) - len(answered.rows)


def _parse(table: Table, facts: Facts) -> tuple[Table, Table, list[list[Any]]]:
    """Read the table as answers. Returns it, its rows that have one, and a list for each field of `AnswerRow`."""
    if table.format == Format.LABEL_STUDIO:
        table = label_tasks.as_answers(table)
    take_plain_roles(table)
    if "answer" in table.columns:
        table = table.with_choices("answer")
    by_system = "item_a" not in table.columns and "system_a" in table.columns
    table.require("annotator", "system_a" if by_system else "item_a", "answer")
    table.texts("system_a" if by_system else "item_a", required=True)
    given = table.column("answer", lambda row, role: row.text(role).lower() not in MISSING)
    table.refuse_totals()
    _refuse_cut_rows(table)
    answered = table if all(given) else replace(table, rows=list(itertools.compress(table.rows, given)))
    unread = table.unread & _COMPARISON_ROLES
    columns = _columns(answered, by_system, facts)
    _complete_rows(answered.rows, columns)
    if not any(columns["item_b"]):
        table.unread |= unread
    facts.add(answered, columns)
    return table, answered, [columns[name] for name in AnswerRow._fields]


def take_plain_roles(table: Table) -> None:
    """In a table of ratings, read `system` as `system_a` and so on, if the user says so or it is beyond doubt."""
    columns = table.columns
    if "item_b" in columns or "system_b" in columns:
        return
    plain = {role for role in _PLAIN_ROLES if role in columns and role in table.notices.roles}
    if "item" in columns and not {"item_a", "system_a"} & columns.keys():
        plain.add("item")
    if "system" in columns and "system_a" not in columns:
        plain.add("system")
    # With neither an id nor an image, all of a system's captions would pass for one item.
    if not ({"id", "item"} & plain or {"item_a", "image", "image_a"} & columns.keys()):
        plain.discard("system")
    taken = {
        role: full for role, full in _PLAIN_ROLES.items() if role in plain and full not in table.notices.roles
    }
    table.columns |= {full: columns[role] for role, full in taken.items()}
    table.mark_read(*taken)


def _refuse_cut_rows(table: Table) -> None:
    """Refuse a row that ends before its answer. It would be skipped, though two of its cells may have run together."""
    for row in table.rows if table.short_lines else ():
        ends_early = table.short_lines.get(row.line, len(row.cells)) <= table.columns["answer"]
        if ends_early and not row.text("answer"):
            raise row.error("it ends before its answer. If it has none, end it with a separator.")


def _columns(table: Table, by_system: bool, facts: Facts) -> Columns:
    """Read each field of `AnswerRow`, as far as that needs no look at the others."""
    column = table.column

    def either(first: list[Any], second: list[Any]) -> list[Any]:
        if not any(first):
            return second
        return [one or other for one, other in zip(first, second, strict=True)]

    found: Columns = {
        "annotator": table.names("annotator", required=True),
        "task": column("task", Row.word, TASKS, ""),
        "answer": table.texts("answer"),
        "criterion": column(
            "criterion", lambda row, role: row.name(role, limit=40) or words.DEFAULT_CRITERION
        ),
        "origin": column("origin", Row.word, words.ORIGINS, words.FIXED),
        "left_item": table.names("left_item", limit=300),
        "answered_at": column("answered_at", facts.dates.read),
        "annotator_kind": column("annotator_kind", Row.word, words.KINDS, words.PERSON),
        "exclusion_reason": table.texts("exclusion_reason"),
        "reason": table.texts("reason", limit=_LONGEST_CELL),
        "marks": column(CELL_COLUMN, _marks),
        **{role: table.column_with(facts.durations[role], role, _amount) for role in _DURATIONS},
        **{role: column(role, Row.flag) for role in ("excluded", "late")},
        **{role: column(role, _whole) for role in ("scale_min", "scale_max")},
    }
    for side in "ab":
        systems = table.names(f"system_{side}")
        images = either(table.texts(f"image_{side}", limit=1000), table.texts("image", limit=1000))
        items = table.names(f"item_{side}", limit=300)
        if by_system:
            items = [*map(system_item, systems, images)]
        lengths = column(f"caption_{side}", lambda row, role: len(row.text(role)) or None)
        found |= {f"system_{side}": systems, f"image_{side}": images, f"item_{side}": items}
        found[f"length_{side}"] = either(column(f"length_{side}", _whole), lengths)
        found[f"truth_{side}"] = column(f"truth_{side}", Row.number)
    if "left" in table.columns and table.columns["left"] == table.columns.get("system_a"):
        found["left_item"] = [*found["item_a"]]
    return found


def _complete_rows(rows: list[Row], columns: Columns) -> None:
    """Work out the fields that depend on one another."""
    tasks, answers, items_b, lefts = (columns[name] for name in ("task", "answer", "item_b", "left_item"))
    given = (columns[name] for name in ("item_a", "image_a", "image_b", "marks", "scale_min", "scale_max"))
    # Each distinct answer is read once.
    ratings: dict[str, Any] = {}
    outcomes: dict[tuple[str, bool], str] = {}
    for at, row, text, item_b, item_a, image_a, image_b, marks, low, high in zip(
        range(len(rows)), rows, answers, items_b, *given, strict=True
    ):
        if item_b:
            # pandas writes the whole numbers of a column that has gaps as 3.0.
            if item_a.isdigit() and item_b.removesuffix(".0").isdigit():
                item_b = items_b[at] = item_b.removesuffix(".0")
            # R writes NA for a rating's second item; but in a comparison, "none" may be a system's name.
            if item_b.lower() in MISSING and text.lower() not in _SIDES and not _is_flag(row):
                item_b = items_b[at] = ""
        task = tasks[at] = tasks[at] or (words.SPANS if marks else infer_task(item_b, image_a, image_b))
        if (task == words.SPANS) != (marks is not None):
            raise row.error(f"a {task} answer {'has no' if marks else 'needs'} {CELL_COLUMN}.")
        if TASK_TYPES[task].compares != (item_b != ""):
            raise row.error(f"a {task} answer needs {'one item, but has two' if item_b else 'item_b'}.")
        if item_a == item_b:
            raise row.error(f"{item_a!r} is compared with itself.")
        if item_b:
            left = lefts[at] = _left_item(row, lefts[at], item_a, item_b)
            if (said := (text, left == item_b)) not in outcomes:
                outcomes[said] = _outcome(row, text.lower(), left == item_b)
            answers[at] = outcomes[said]
            continue
        if text not in ratings:
            ratings[text] = row.number("answer", LABEL_ADVICE)
        rating = answers[at] = ratings[text]
        if marks:
            if rating != len(marks.spans):
                raise row.error(
                    f"the answer is {rating:g}, and must be the number of spans, {len(marks.spans)}."
                )
            columns["length_a"][at] = len(marks.caption)
        elif low is not None and high is not None and not low <= rating <= high:
            raise row.error(f"the rating {rating:g} is outside the scale {low}-{high}.")
        columns["truth_b"][at] = columns["length_b"][at] = None
        columns["system_b"][at] = columns["image_b"][at] = lefts[at] = ""


def _left_item(row: Row, left: str, item_a: str, item_b: str) -> str:
    if left in (item_a, item_b, ""):
        return left
    if left.lower() not in (*MISSING, "a", "b"):
        raise row.error(f"left_item is {left!r}, which is neither item_a nor item_b.")
    return {"a": item_a, "b": item_b}.get(left.lower(), "")


def _is_flag(row: Row) -> bool:
    return row.table.columns.get("is_a_selected") == row.table.columns["answer"]


def _outcome(row: Row, text: str, b_was_left: bool) -> str:
    if _is_flag(row):
        return "a" if row.flag("answer") else "b"
    if text in ("left", "right"):
        return "b" if (text == "left") == b_was_left else "a"
    if text not in _OUTCOMES:
        raise row.error(f"the answer to a comparison must be a, b or tie, not {row.text('answer')!r}.")
    return _OUTCOMES[text]


def _marks(row: Row, role: str) -> Marks | None:
    text = row.text(role, limit=_LONGEST_CELL)
    try:
        return None if text.lower() in MISSING else Marks.from_cell(text)
    except BadMarks as cause:
        raise row.error(f"{cause}.") from None


def _amount(row: Row, role: str) -> float | None:
    if (number := row.number(role)) is not None and number < 0:
        raise row.error(f"{role} is negative.")
    return number


def _whole(row: Row, role: str) -> int | None:
    if (number := row.number(role)) is not None and not number.is_integer():
        raise row.error(f"{role} must be a whole number.")
    if number is not None and not (0 if role.startswith("length") else -1e6) <= number <= 1e6:
        raise row.error(f"{role} is out of range.")
    return None if number is None else int(number)
