"""A table's columns and rows, with errors that name the row.

Every cell stays text until a caller asks for a number, so `007` and `NA` come through as typed.
"""

import itertools
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from annotation.files import label_studio, limits, odd_rows
from annotation.files.form_titles import numbered_titles
from annotation.files.formats import Format, are_spans_columns
from annotation.files.lines import (
    NUMBER,
    Lines,
    TextList,
    Trimmed,
    Unguarded,
    find_header,
    normal_name,
    read_lines,
)
from annotation.files.notices import Choices, Notices
from annotation.files.texts import GUESSED, TextEncoding
from jobs.errors import UserError

MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "<na>"}
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
PART_ROWS = 5000
_ROWS_SAMPLED = 200
_SUMMARY = "{!r} looks like a summary or totals row."
_one_spelling = partial(unicodedata.normalize, "NFC")
T = TypeVar("T")
#: Besides roles, a mapping of roles may have `choice:LABEL`, what an answer's label means, and
#: `other:HEADER`, a column that is to play no role whatever its name.
CHOICE, OTHER = "choice:", "other:"
Roles = Mapping[str, str]


class NeedsRoles(UserError):
    """The user must say what a column or a label means. `flags` tells how on the command line."""

    def __init__(self, problem: UserError | str, flags: str) -> None:
        super().__init__(f"{problem} {flags}".rstrip())
        self.problem = str(problem)


@dataclass
class Table:
    source: str
    headers: list[str]
    rows: list["Row"] = field(default_factory=list)
    #: A column's position, by its normal name or by the role that the user gave it.
    columns: dict[str, int] = field(default_factory=dict)
    decimal_comma: bool = False
    format: Format = Format.TEXT
    #: What the user says that answers' labels mean, by the label in lower case.
    choices: dict[str, str] = field(default_factory=dict)
    notices: Notices = field(default_factory=Notices)
    #: The roles that the user gave to these columns, until a reader asks for them.
    unread: set[str] = field(default_factory=set)
    #: Whether the row that was taken for the header looks like data.
    seems_headerless: bool = False
    #: How many cells a line has, if it has fewer than the header and the lines around it.
    short_lines: dict[int, int] = field(default_factory=dict)

    def warn(self, text: str) -> None:
        """Tell the user something about the file, once."""
        self.notices.warn(text)

    def no_effect(self, what: str, flag: str, why: str) -> None:
        self.notices.no_effect(what, flag, why)

    def mark_read(self, *roles: str) -> None:
        """Note that these roles have their effect, though no `Row` method is asked for them."""
        self.unread.difference_update(roles)

    def warn_of_unused(self) -> None:
        """Warn of the roles and choices that had no effect. A reader calls this when it has accepted the file."""
        self.notices.close()

    def no_header(self) -> UserError:
        cells = ", ".join(cell[:40] for cell in self.headers[:12])
        return UserError(
            f"{self.source} seems to have no header row: the likeliest one ({cells}) looks like data. Add a "
            "first row that names the columns, such as image,caption for items, or annotator,item_a,answer for "
            "answers. A matrix of ratings needs a row for each item, under rater_1,rater_2 and so on: transpose "
            "it if its rows are the raters."
        )

    def lacks(self, what: str, advice: str = "") -> UserError:
        """Refuse the table for something that it has, or has not, among its columns."""
        if self.seems_headerless:
            return self.no_header()
        columns = ", ".join(header[:200] for header in self.headers if header)
        return UserError(f"{self.source} has {what}. Its columns are: {columns}. {advice}".rstrip())

    def require(self, *roles: str, advice: str = "") -> None:
        if missing := [role for role in roles if role not in self.columns]:
            if self.seems_headerless:
                raise self.no_header()
            problem = self.lacks(f"no {' or '.join(map(repr, missing))} column")
            raise NeedsRoles(problem, f"Rename one, or use --column {missing[0]}=NAME. {advice}")

    def position(self, header: str, use: str = "") -> int:
        """Find a column that the user named. `use` says what for, should there be none."""
        if normal_name(header) not in self.columns:
            raise self.lacks(f"no column {header!r} {use}".rstrip())
        return self.columns[normal_name(header)]

    def derive(self, headers: Sequence[str], lines: Lines) -> "Table":
        """Make another table from the same file, whose errors still name the file's rows."""
        columns = {normal_name(header): at for at, header in enumerate(headers)}
        table = replace(self, headers=[*headers], columns=columns, choices={}, unread=set())
        table.rows = [Row(table, number, cells) for number, cells in lines]
        return table

    def with_column(self, role: str, texts: Iterable[str]) -> "Table":
        at = self.columns.get(role, len(self.headers))
        table = self.derive(
            self.headers if role in self.columns else [*self.headers, role],
            (
                (row.line, [*row.cells[:at], text, *row.cells[at + 1 :]])
                for row, text in zip(self.rows, texts, strict=True)
            ),
        )
        table.columns, table.choices, table.unread = self.columns | {role: at}, self.choices, self.unread
        return table

    def with_choices(self, *roles: str) -> "Table":
        """Replace the labels in these columns by what the user says that they mean."""
        table = self
        for role in roles if self.choices else ():
            labels = self.column(role, Row.text)
            table = table.with_column(role, [self.choices.get(label.lower(), label) for label in labels])
        return table

    def refuse_totals(self) -> None:
        """Refuse the rows of statistics that people add under a table, which would pass for data."""
        for row in reversed(self.rows):
            if not (label := odd_rows.summary_label(row.cells)):
                return
            if odd_rows.is_total(label) and sum(label in other.cells for other in self.rows) == 1:
                raise UserError(f"{self.source}, row {row.line}: {_SUMMARY.format(label)} Remove the row.")

    def column(self, role: str, read: Callable[..., T], *arguments: Any, **options: Any) -> list[T]:
        """Give `read(row, role, …)` for every row, calling it once for each distinct text."""
        if role not in self.columns:
            return [read(self.rows[0], role, *arguments, **options)] * len(self.rows) if self.rows else []
        if arguments or options:
            return self.column_with({}, role, lambda row, role: read(row, role, *arguments, **options))
        return self.column_with({}, role, read)

    def column_with(self, known: dict[str, T], role: str, read: Callable[["Row", str], T]) -> list[T]:
        """Do as `column` does, for the texts that are not `known` from earlier parts. It adds them there."""
        if role not in self.columns:
            return self.column(role, read)
        texts = self.by_column[self.columns[role]]
        # Lazily, so that a text that has just been added is passed over.
        is_unknown = map(operator.not_, map(known.__contains__, texts))
        for text, row in itertools.compress(zip(texts, self.rows, strict=True), is_unknown):
            known[text] = read(row, role)
        return [*map(known.__getitem__, texts)]

    def texts(self, role: str, *, required: bool = False, limit: int = 10_000) -> list[str]:
        """Give `Row.text` for every row."""
        if role not in self.columns or not self.rows:
            return self.column(role, Row.text, required=required, limit=limit)
        texts = self.by_column[self.columns[role]]
        # If the shortest and the longest pass, all do. If not, reading them in order names the first that fails.
        try:
            for text in (min(texts, key=len), max(texts, key=len)):
                self.rows[texts.index(text)].text(role, required=required, limit=limit)
        except UserError:
            return self.column(role, Row.text, required=required, limit=limit)
        return [*texts]

    def names(self, role: str, *, required: bool = False, limit: int = 200) -> list[str]:
        """Give `Row.name` for every row."""
        texts = self.texts(role, required=required, limit=limit)
        return texts if "".join(texts).isascii() else [*map(_one_spelling, texts)]

    @property
    def has_spans(self) -> bool:
        return self.format != Format.LABEL_STUDIO and are_spans_columns(self.columns)

    @cached_property
    def by_column(self) -> list[tuple[str, ...]]:
        return [*zip(*[row.cells for row in self.rows], strict=False)] or [()] * len(self.headers)

    def others(self, roles: Collection[str]) -> list[int]:
        """List the positions of the named columns that play none of these roles."""
        used = {self.columns[role] for role in roles if role in self.columns}
        return [at for at, header in enumerate(self.headers) if header and at not in used]


@dataclass(slots=True)
class Row:
    table: Table
    line: int
    cells: list[str]

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.table.source}, row {self.line}: {self._oddity()}{cause}")

    def _oddity(self) -> str:
        """Name what sets the row apart from the others, which is the likely cause of any error in it."""
        table = self.table
        if label := odd_rows.summary_label(self.cells):
            return f"{_SUMMARY.format(label)} Remove the row, or else mend this: "
        if table.rows and self.line == table.rows[0].line and odd_rows.has_units(self.cells):
            return "it looks like a row of units under the header. Remove the row, or else mend this: "
        if count := table.short_lines.get(self.line):
            return f"it has fewer separators than the header, only {count - 1}, so one may be missing: "
        return ""

    def text(self, role: str, *, required: bool = False, limit: int = 10_000) -> str:
        self.table.unread.discard(role)
        at = self.table.columns.get(role)
        text = "" if at is None else self.cells[at]
        if required and not text:
            raise self.error(f"{role} is empty.")
        if len(text) > limit:
            raise self.error(f"{role} has {len(text):,} characters, and may have at most {limit:,}.")
        return text

    def as_typed(self, role: str) -> str:
        """Read a cell of a spans file with its surrounding spaces."""
        self.table.unread.discard(role)
        cell = self.cells[self.table.columns[role]]
        return cell.as_typed if isinstance(cell, Trimmed) else cell

    def texts(self, role: str, *, required: bool = False, limit: int = 10_000) -> list[str]:
        """Read the entries of a JSON list, or else the cell's text if it has any."""
        self.table.unread.discard(role)
        cell = self.cells[self.table.columns[role]]
        if not isinstance(cell, TextList):
            return [text] if (text := self.text(role, required=required, limit=limit)) else []
        if required and not cell.entries:
            raise self.error(f"{role} is empty.")
        if any(len(entry) > limit for entry in cell.entries):
            raise self.error(f"an entry of {role} has more than {limit:,} characters.")
        return cell.entries

    def name(self, role: str, *, required: bool = False, limit: int = 200) -> str:
        """Read text that identifies something. The two ways to type an accent must not make two names."""
        return _one_spelling(self.text(role, required=required, limit=limit))

    def word(self, role: str, allowed: Collection[str], default: str) -> str:
        text = self.text(role)
        if not text:
            return default
        if (word := text if text in allowed else normal_name(text)) not in allowed:
            raise self.error(f"{role} is {text!r}, and must be one of: {', '.join(allowed)}.")
        return word

    def number(self, role: str, advice: str = "") -> float | None:
        text = self.text(role).replace("−", "-")
        if text.lower() in MISSING:
            return None
        if not NUMBER.fullmatch(text) or len(text) > 40:
            raise self.error(f"{role} is {text!r}, which is not a number. {advice}".rstrip())
        if "," in text and not self.table.decimal_comma and _THOUSANDS_OR_DECIMAL.fullmatch(text):
            raise self.error(
                f"{role} is {text!r}, which could be a decimal or thousands. Write it with a point."
            )
        return float(text.replace(",", "."))

    def flag(self, role: str) -> bool:
        text = self.text(role).lower()
        if text in ("1", "1.0", "true", "yes", "y", "t"):
            return True
        if text in ("0", "0.0", "false", "no", "n", "f") or text in MISSING:
            return False
        raise self.error(f"{role} is {text!r}, and must be true or false.")

    def pairs(self, positions: list[int]) -> list[list[str]]:
        return [[self.table.headers[at], self.cells[at]] for at in positions]


def read_table(path: Path, known: Collection[str], roles: Roles | None = None, **options: Any) -> Table:
    """Read the whole table. The arguments are those of `read_parts`."""
    return next(read_parts(path, known, roles, whole=True, **options))


def read_parts(
    path: Path,
    known: Collection[str],
    roles: Roles | None = None,
    *,
    name: str = "",
    encoding: TextEncoding = GUESSED,
    head: int | None = None,
    whole: bool = False,
) -> Iterator[Table]:
    """Read a table a few thousand rows at a time. With `head`, it may stop after about that many rows.

    `known` column names mark the header row. `roles` gives the user's own name for some of them.
    """
    size = None if whole else PART_ROWS
    source = name or path.name
    roles = roles or {}
    named = {role: header for role, header in roles.items() if not role.startswith((CHOICE, OTHER))}
    wanted = {*known, *map(normal_name, named.values())}

    def heads_spans(cells: Iterable[object]) -> bool:
        names = {normal_name(cell) for cell in cells if isinstance(cell, str)}
        renamed = {role for role, header in named.items() if normal_name(header) in names}
        return "start" in known and are_spans_columns(names - {*map(normal_name, named.values())} | renamed)

    lines, file_format, separator = read_lines(path, source, wanted, encoding, head, heads_spans)
    filled = (line for line in lines if any(line[1]))
    # What a Label Studio row means depends on all the others.
    first = [*itertools.islice(filled, None if file_format == Format.LABEL_STUDIO else size)]
    notices = Notices(source, encoding.tell, named, {*named}, Choices(), partial=head is not None)
    table = Table(
        source, [], format=file_format, choices=notices.choices, notices=notices, unread=notices.unread
    )
    width = _assemble(table, first, wanted)
    del first
    if encoding.name and file_format in (Format.WORKBOOK, Format.PARQUET):
        table.no_effect(f"the encoding {encoding.name}", "--encoding", f"because the file is {file_format}")
    if file_format == Format.LABEL_STUDIO:
        # Naming the caption says that there is one, whatever other fields look like a pair.
        guesses = label_studio.guess_roles(table.columns).items()
        table.columns |= {role: table.columns[field] for role, field in guesses if role[:-2] not in named}
    table.decimal_comma = separator == ";" or any(
        "," in cell and NUMBER.fullmatch(cell) and not _THOUSANDS_OR_DECIMAL.fullmatch(cell)
        for row in table.rows[:500]
        for cell in row.cells
    )
    ignored = {table.position(key.removeprefix(OTHER), "to ignore") for key in roles if key.startswith(OTHER)}
    given = {role: table.position(header, f"to use as {role}") for role, header in named.items()}
    table.columns = {name: at for name, at in table.columns.items() if at not in given.values()} | given
    for key, value in roles.items():
        if key.startswith(CHOICE):
            meaning = value.strip().lower()
            table.choices[key.removeprefix(CHOICE).strip().lower()] = "" if meaning == "skip" else meaning
    table.columns = {role: at for role, at in table.columns.items() if at not in ignored}
    blank = replace(table, rows=[], columns={**table.columns})
    yield _with_clear_offsets(table)
    while some := [*itertools.islice(filled, size)]:
        table = replace(blank, rows=[], columns={**blank.columns}, short_lines={})
        _add_rows(table, some, width)
        yield _with_clear_offsets(table)


def _with_clear_offsets(table: Table) -> Table:
    """Refuse a caption whose offsets may or may not count its first apostrophe, unless `marked_text` checks them."""
    if table.has_spans and "caption" in table.columns and "marked_text" not in table.columns:
        at = table.columns["caption"]
        if row := next((row for row in table.rows if isinstance(row.cells[at], Unguarded)), None):
            raise row.error(
                "the caption's first apostrophe may be part of it, or only keep a spreadsheet from running it as "
                "a formula, so its offsets are unclear. Give the file as xlsx or JSON Lines, which need no such mark."
            )
    return table


def _assemble(table: Table, lines: list[tuple[int, list[str]]], wanted: Collection[str]) -> int:
    """Fill the table with its header and the rows under it. Returns how many cells a row may fill."""
    source = table.source
    if not lines:
        raise UserError(f"{source} is empty.")
    start = find_header(lines, wanted)[1] if lines[0][0] else 0
    limits.check_shape(source, columns=max(at for at, cell in enumerate(lines[start][1], 1) if cell))
    table.headers = numbered_titles(lines[start][1], wanted)
    if lines[0][0]:
        others = [cells for _, cells in lines[:_ROWS_SAMPLED]]
        table.seems_headerless = odd_rows.is_data(table.headers, others, wanted)
    for at, header in enumerate(table.headers):
        if header and table.columns.setdefault(normal_name(header), at) != at:
            raise table.lacks(f"two columns called {header!r}")
    width = max(table.columns.values()) + 1
    _add_rows(table, lines[start + 1 :], width)
    if not table.rows:
        raise table.lacks("a header but no rows")
    return width


def _add_rows(table: Table, lines: Lines, width: int) -> None:
    counts, headers = {}, table.headers
    for number, cells in lines:
        if len(cells) == width == len(headers):
            if cells != headers:
                table.rows.append(Row(table, number, cells))
            continue
        short = len(table.headers) - len(cells)
        row = Row(table, number, cells + [""] * short if short > 0 else cells)
        if len(cells) > width and any(cells[width:]):
            if table.seems_headerless:
                raise table.no_header()
            raise row.error(
                f"it has {len(cells)} cells under {width} headers. Text with commas needs quotation marks."
            )
        if cells != table.headers:
            table.rows.append(row)
            if len(cells) < width:
                counts[number] = len(cells)
    if table.format == Format.TEXT:
        _note_short_lines(table, counts, width)


def _note_short_lines(table: Table, counts: dict[int, int], width: int) -> None:
    """Note the lines that may lack a separator. `counts` has the number of cells of each that is short."""
    # Some programs, such as MTurk, leave the last separators off every row.
    if len(counts) == len(table.rows) > 1:
        width = max(counts.values())
    short = {line: count for line, count in counts.items() if count < width}
    if len(short) <= max(1, len(table.rows) // 2):
        table.short_lines = short
    if len(short) <= max(1, len(table.rows) // 5) and len(table.rows) > 1:
        table.notices.short_lines += short


def parse_roles(options: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Read `--column ROLE=NAME` options."""
    roles: dict[str, str] = {}
    for option in options:
        if option.startswith(OTHER):
            roles[option] = option.removeprefix(OTHER)
            continue
        if option.startswith(CHOICE):
            label, _, meaning = option.rpartition("=")
            if not (label and meaning.strip()):
                raise UserError(f"A choice is given as LABEL=VALUE, not {option.removeprefix(CHOICE)!r}.")
            label = CHOICE + label.removeprefix(CHOICE).strip().lower()
            if roles.setdefault(label, meaning) != meaning:
                raise UserError(f"The choice {label.removeprefix(CHOICE)!r} is given two meanings.")
            continue
        role, _, header = option.partition("=")
        role = normal_name(role)
        if not header.strip() or not (role in known or re.fullmatch(r"rating_\d+", role)):
            raise UserError(
                f"A column is given as ROLE=NAME, not {option!r}. The roles are: {', '.join(known)}."
            )
        if roles.setdefault(role, header) != header:
            raise UserError(f"{roles[role]!r} and {header!r} cannot both be {role}.")
    return roles
