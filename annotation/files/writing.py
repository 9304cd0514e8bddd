"""Write tables a few rows at a time."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, Literal, overload

from annotation.files.parquet_writing import parquet_chunks
from annotation.files.workbooks import workbook_chunks

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
BINARY_FORMATS = ("xlsx", "parquet")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
#: Finds a cell that `guard` may change, among cells that each follow a null character.
_FORMULA_START = re.compile(f"\0{_FORMULA.pattern}")
_QUOTED = ',"\r\n'
_NEEDS_QUOTES = re.compile(f"[{_QUOTED}]")
_LINES_A_PIECE = 500
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")


@dataclass(frozen=True)
class Export:
    columns: Sequence[str]
    rows: Iterable[Sequence[object]]
    #: For Parquet, the columns that are not text: `int`, `float`, `bool`, or `list` for chat messages.
    types: Mapping[str, type] = field(default_factory=dict)


@dataclass(frozen=True)
class RowsByColumn:
    """Rows that their source has as columns, a part at a time. CSV is written from those as they are."""

    parts: Iterable[Sequence[Sequence[Any]]]

    def __iter__(self) -> Iterator[Sequence[object]]:
        return itertools.chain.from_iterable(zip(*part, strict=True) for part in self.parts)


def guard(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. `unguard` restores it exactly."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


@overload
def lines(export: Export, file_format: Literal["csv", "jsonl"]) -> Iterator[str]: ...
@overload
def lines(export: Export, file_format: str) -> Iterator[str | bytes]: ...
def lines(export: Export, file_format: str) -> Iterator[str | bytes]:
    """Yield the file in pieces: some whole lines of text, or a binary file's bytes."""
    if file_format == "xlsx":
        yield from workbook_chunks(export.columns, export.rows)
        return
    if file_format == "parquet":
        yield from parquet_chunks(export.columns, export.rows, export.types)
        return
    # A server sends each piece by itself.
    if file_format == "jsonl":
        yield from (_json_lines(export.columns, some) for some in _in_pieces(export.rows))
        return
    yield _csv_lines([[name] for name in export.columns])
    if isinstance(export.rows, RowsByColumn):
        yield from map(_csv_lines, filter(None, export.rows.parts))
    else:
        yield from (_csv_lines([*zip(*some, strict=True)]) for some in _in_pieces(export.rows))


def _in_pieces(rows: Iterable[Sequence[object]]) -> Iterator[list[Sequence[object]]]:
    rest = iter(rows)
    while some := [*itertools.islice(rest, _LINES_A_PIECE)]:
        yield some


def _json_lines(columns: Sequence[str], rows: list[Sequence[object]]) -> str:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    records = (
        {name: None if cell == "" else cell for name, cell in zip(columns, row, strict=True)} for row in rows
    )
    return "\n".join(map(encode, records)) + "\n"


def _csv_lines(cells: Sequence[Sequence[Any]]) -> str:
    """Write rows from their columns. Python's csv looks at each character, which takes several times as long."""
    columns = [*map(_csv_column, cells)]
    if len(columns) == 1:
        # A reader would skip an empty line.
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _csv_column(cells: Sequence[Any]) -> Iterable[str]:
    if cells[0] in (None, "") and cells.count(cells[0]) == len(cells):
        return [""] * len(cells)
    try:
        text = "\0" + "\0".join(cells)
    except TypeError:  # not all are text
        kinds = {*map(type, cells)} - {NoneType}
        if kinds == {float}:
            return ["" if cell is None else repr(cell) for cell in cells]
        # True, 1 and 1.0 are one key, but are written differently.
        if not (kinds <= {int, str} or kinds == {bool}):
            return map(_csv_cell, cells)
    else:
        needs_quotes = any(mark in text for mark in _QUOTED)
        if not needs_quotes and not _FORMULA_START.search(text):
            return cells
    return map({cell: _csv_cell(cell) for cell in set(cells)}.__getitem__, cells)


def _csv_cell(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    text = guard(cell) if isinstance(cell, str) else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
