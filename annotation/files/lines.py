"""Turn a file as people save them into rows of text: CSV, TSV, xlsx, Parquet or JSON, in any usual encoding."""

import csv
import io
import itertools
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from annotation.files import limits
from annotation.files.documents import json_records
from annotation.files.flickr8k import flickr_format, flickr_records
from annotation.files.formats import Format, Records
from annotation.files.parquet import ParquetRecords, is_parquet, opening
from annotation.files.shards import find_shards, warn_of_missing
from annotation.files.texts import Text, TextEncoding, read_text
from annotation.files.workbooks import read_sheets
from annotation.files.writing import unguard
from jobs.errors import UserError

_HEADER_WITHIN = 30
_CELLS_SHARED = 2**16
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")

Lines = Iterable[tuple[int, list[str]]]
#: Says of a row whether it is the header of a table in which spaces count.
KeepsSpaces = Callable[[Iterable[object]], bool]


def normal_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lstrip("\ufeff#").strip().lower())


class Contents(NamedTuple):
    #: Numbered rows of cells. Row 0, if there is one, is the header. They may be read only once.
    lines: Lines
    format: Format
    separator: str = ""


def read_lines(
    path: Path,
    source: str,
    wanted: Collection[str],
    encoding: TextEncoding,
    head: int | None,
    keeps_spaces: KeepsSpaces,
) -> Contents:
    """Read a file's rows. `wanted` names mark the header. With `head`, a long table may stop there.

    Cells lose their surrounding spaces. Under a header that `keeps_spaces`, those that had any are `Trimmed`.
    """
    try:
        if shards := find_shards(path):
            warn_of_missing(shards, encoding.tell)
            lines = _record_lines(ParquetRecords(opening(shards), head), source, keeps_spaces)
            return Contents(lines, Format.PARQUET)
        limits.check_size(source, path.stat().st_size)
        # A pipe can be read only once.
        open_file: Callable[[], BinaryIO] = (
            (lambda: path.open("rb")) if path.is_file() else partial(io.BytesIO, path.read_bytes())
        )
        with open_file() as file:
            workbook = b"PK\x03\x04" + file.read() if file.read(4) == b"PK\x03\x04" else b""
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if workbook:
        sheets = {}
        for title, rows in read_sheets(workbook, source, head).items():
            read = _cell_as_typed if any(map(keeps_spaces, rows[:_HEADER_WITHIN])) else _cell_text
            sheets[title] = [(number, [*map(read, row)]) for number, row in enumerate(rows, 1)]
        return Contents(_the_sheet(sheets, wanted, source), Format.WORKBOOK)
    if is_parquet(open_file):
        return Contents(
            _record_lines(ParquetRecords({source: open_file}, head), source, keeps_spaces), Format.PARQUET
        )
    text = read_text(open_file, source, encoding)
    start = text.start
    if re.match(r"\s*```", start) or re.match(r'\s*(//|/\*|#).*\s*(\[\s*)?\{\s*"', start[:10_000]):
        raise UserError(f"{source} begins with a code fence or a comment, which is not data. Remove it.")
    if re.match(r"\s*(\{|\[\s*[\[\]{])", start):
        file_format, records = json_records(text, source, wanted)
        lines = _record_lines(records, source, keeps_spaces)
        return Contents(
            itertools.islice(lines, head if file_format == Format.JSON_LINES else None), file_format
        )
    # Counted before they are parsed, so that the refusal comes at once.
    limits.check_shape(source, text.line_ends - 1)
    if flickr := flickr_format(start):
        return Contents(
            _record_lines(flickr_records("".join(text), flickr, source), source, keeps_spaces), flickr
        )
    separator = max(",;\t|", key=lambda mark: find_header(_peek(start, mark), wanted)[0])
    header = next(
        (cells for _, cells in _peek(start, separator, skip_spaces=False) if keeps_spaces(cells)), []
    )
    # A header written as "a, b" shows that the space after a separator is no part of a cell.
    as_typed = bool(header) and not any(cell.startswith(" ") for cell in header[1:])
    clean = lru_cache(_CELLS_SHARED)(partial(_clean_spans_cell, keeps_spaces=as_typed)) if header else None
    return Contents(_csv_lines(text, separator, source, head, as_typed, clean), Format.TEXT, separator)


def _the_sheet(
    sheets: dict[str, list[tuple[int, list[str]]]], wanted: Collection[str], source: str
) -> list[tuple[int, list[str]]]:
    """Pick the sheet with the likeliest header. A second one like it would be rows lost, or rows read twice."""
    merits, headers = {}, {}
    for title, lines in sheets.items():
        filled = [line for line in lines if any(line[1])]
        merit, start = find_header(filled, wanted)
        if filled:
            merits[title] = (filled[start + 1 :] != [], merit)
            headers[title] = {normal_name(cell) for cell in filled[start][1] if cell}
    if not merits:
        return []
    best = max(merits, key=merits.__getitem__)
    known = headers[best] & {*wanted}
    for title, names in headers.items():
        alike = names == headers[best] or (len(known) > 1 and known <= names)
        if alike and merits[title][0] and sheets[title] != sheets[best]:
            raise UserError(
                f"{source} has such a table on the sheets {best!r} and {title!r}. Put all the rows on one "
                "sheet, or hide the sheets that are not to be read."
            )
    return sheets[best]


def _peek(text: str, separator: str, skip_spaces: bool = True) -> Lines:
    lines = itertools.islice(io.StringIO(text, newline=None), _HEADER_WITHIN)
    return [
        (0, next(csv.reader([line], delimiter=separator, skipinitialspace=skip_spaces), [])) for line in lines
    ]


def find_header(lines: Lines, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """Find the likeliest header. Returns its merit (known names, then cells) and its place among `lines`."""
    merits = [
        (len({normal_name(cell) for cell in cells} & {*wanted}), _width(cells))
        for _, cells in itertools.islice(lines, _HEADER_WITHIN)
    ]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def _width(cells: list[str]) -> int:
    """Count the filled cells, and the empty header that pandas and R give their row numbers."""
    filled = [at for at, cell in enumerate(cells) if cell.strip()]
    return len(filled) + (len(filled) > 1 and filled == [*range(1, len(filled) + 1)])


def _clean(cell: str) -> str:
    return unguard(cell.strip()) if "'" in cell else cell.strip()


class Trimmed(str):
    """A cell's text less its surrounding spaces, which a caption with offsets into it needs back."""

    as_typed: str


def _remembering(text: str, as_typed: str) -> str:
    if text == as_typed:
        return text
    cell = Trimmed(text)
    cell.as_typed = as_typed
    return cell


class Unguarded(Trimmed):
    """A cell's text less a first apostrophe, which was taken for the one that is written before a formula."""


def _clean_spans_cell(cell: str, *, keeps_spaces: bool) -> str:
    text = _clean(cell)
    as_typed = unguard(cell) if keeps_spaces else text
    if as_typed.strip() == cell.strip():
        return _remembering(text, as_typed)
    unguarded = Unguarded(text)
    unguarded.as_typed = as_typed
    return unguarded


def _cell_as_typed(value: object) -> str:
    return _remembering(value.strip(), value) if isinstance(value, str) else _cell_text(value)


def _csv_lines(
    text: Text,
    separator: str,
    source: str,
    head: int | None,
    as_typed: bool,
    clean_spans: Callable[[str], str] | None,
) -> Lines:
    def rows(quoted: bool) -> Iterator[list[str]]:
        reader = csv.reader(
            text,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=True,
            skipinitialspace=not as_typed,
        )
        return itertools.islice(reader, head)

    # Tab-separated files often leave their quotation marks unescaped.
    quoted = separator != "\t" or _is_well_quoted(rows(True))
    # Most cells repeat. Sharing one string between them saves memory, and every later hash and comparison.
    shared: dict[str, str] = {}
    number = 0
    try:
        for number, cells in enumerate(rows(quoted), 1):
            if len(shared) > _CELLS_SHARED:
                shared.clear()
            if clean_spans:
                yield number, [*map(clean_spans, cells)]
                continue
            cells = [*map(_clean if "'" in "".join(cells) else str.strip, cells)]
            yield number, [*map(shared.setdefault, cells, cells)]
    except csv.Error as problem:
        cause = f"a quotation mark is unclosed or misplaced ({problem})"
        if "field limit" in str(problem):
            cause = (
                f"a cell has more than the limit of {csv.field_size_limit():,} characters, or a quotation "
                "mark is unclosed"
            )
        raise UserError(f"{source}, row {number + 1}: {cause}.") from None


def _is_well_quoted(rows: Iterable[list[str]]) -> bool:
    """Say whether no stray quotation mark breaks its cell, or swallows the rows that follow."""
    try:
        return not any("\t" in cell and "\n" in cell for cells in rows for cell in cells)
    except csv.Error:
        return False


class TextList(str):
    """A JSON list of strings, as the text that a column with no role keeps."""

    entries: list[str]


def _cell_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        cell = TextList(json.dumps(value, ensure_ascii=False))
        cell.entries = [entry.strip() for entry in value if entry.strip()]
        return cell
    # Python writes a missing value as NaN, which is no caption.
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    return str(value).strip()


def _record_lines(
    records: Records, source: str, keeps_spaces: KeepsSpaces
) -> Iterator[tuple[int, list[str]]]:
    """Yield a header and the records' cells. Any record may bring a new column, so they are read twice."""
    records = [*records] if isinstance(records, Iterator) else records
    headers: dict[str, object] = {}
    for count, (_, record) in enumerate(records, 1):
        headers.update(record)
        limits.check_shape(source, count, len(headers))
    yield 0, [*headers]
    read = _cell_as_typed if keeps_spaces(headers) else _cell_text
    for number, record in records:
        cells = [*map(read, map(record.get, headers))]
        listed = [entry for cell in cells if isinstance(cell, TextList) for entry in cell.entries]
        if re.search(r"[\0\ud800-\udfff]", "".join([*record, *cells, *listed])):
            raise UserError(f"{source}, row {number}: it has a null character or half a surrogate pair.")
        yield number, cells
