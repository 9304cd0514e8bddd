"""Turn a file as people save them into rows of text: CSV, TSV, xlsx or JSON Lines, in any usual encoding."""

import codecs
import csv
import io
import itertools
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

import charset_normalizer

from annotation.files.writing import unguard
from jobs.errors import UserError

MAX_BYTES = 1024**3
_HEADER_WITHIN = 30
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)

Lines = Iterable[tuple[int, list[str]]]


def normal_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lstrip("\ufeff#").strip().lower())


def read_lines(path: Path, source: str, wanted: Collection[str]) -> tuple[list[tuple[int, list[str]]], str]:
    """Numbered rows of cells, and their separator if the file has one. `wanted` names mark the header."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{source} is larger than the limit of {MAX_BYTES // 1024**2} MB.")
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    separator = ""
    if raw.startswith(b"PK\x03\x04"):
        lines = _sheet_lines(raw, source, wanted)
    elif (text := _decode(raw, source)).lstrip().startswith("{"):
        lines = _json_lines(text, source)
    elif re.match(r"\s*\[\s*\{", text):
        raise UserError(f"{source} is one JSON array. Save it as JSON Lines: one object on each line.")
    else:
        separator = max(",;\t|", key=lambda mark: find_header(_peek(text, mark), wanted)[0])
        lines = _csv_lines(text, separator, source)
    return list(lines), separator


def _decode(raw: bytes, source: str) -> str:
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in raw[:2]:
        encoding = "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        mended = raw.decode("utf-8", "replace")
        if encoding != "utf-8" or len(re.findall(r"[^\0-\x7f\ufffd]", mended)) >= mended.count("\ufffd"):
            line = raw.count(b"\n", 0, error.start) + 1
            raise UserError(f"{source}, line {line}: a character is not in the file's encoding.") from None
        guesses = charset_normalizer.from_bytes(raw)
        # Western code pages are hard to tell apart, and Windows' is by far the likeliest.
        western = next((guess for guess in guesses if "cp1252" in guess.could_be_from_charset), None)
        text = str(guess) if (guess := western or guesses.best()) else "\0"
    if "\0" in text:
        raise UserError(f"{source} is not a table. Save it as CSV (UTF-8), TSV, xlsx or JSON Lines.")
    return text.removesuffix("\x1a")


def _peek(text: str, separator: str) -> Lines:
    lines = itertools.islice(io.StringIO(text[:100_000], newline=None), _HEADER_WITHIN)
    return [(0, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])) for line in lines]


def find_header(lines: Lines, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """The likeliest header's merit (known names, then cells), and its place among `lines`."""
    merits = [
        (len({normal_name(cell) for cell in cells} & {*wanted}), sum(bool(cell.strip()) for cell in cells))
        for _, cells in itertools.islice(lines, _HEADER_WITHIN)
    ]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def _clean(cell: str) -> str:
    return unguard(cell.strip()) if "'" in cell else cell.strip()


def _csv_lines(text: str, separator: str, source: str) -> Lines:
    # Most cells repeat. Sharing one string between them saves memory, and every later hash and comparison.
    clean = cache(_clean)
    # Tab-separated files often leave their quotation marks unescaped.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE) if separator == "\t" else (csv.QUOTE_MINIMAL,):
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=separator,
            quoting=quoting,
            strict=True,
            skipinitialspace=True,
        )
        lines: list[tuple[int, list[str]]] = []
        try:
            for number, cells in enumerate(reader, 1):
                if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("it swallows the rows that follow")
                lines.append((number, [*map(clean, cells)]))
        except csv.Error as error:
            problem = error
        else:
            return lines
    raise UserError(f"{source}, row {len(lines) + 1}: a quotation mark is unclosed or misplaced ({problem}).")


def _cell_text(value: object) -> str:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value).strip()


def _json_lines(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            cells = {key: _cell_text(value) for key, value in record.items()}
            if b"\0" in "".join([*cells, *cells.values()]).encode():
                raise ValueError
        except (ValueError, AttributeError, RecursionError):
            raise UserError(f"{source}, row {number}: each line must be one valid JSON object.") from None
        records.append((number, cells))
    headers = list(dict.fromkeys(key for _, cells in records for key in cells))
    yield 0, headers
    for number, cells in records:
        yield number, [cells.get(header, "") for header in headers]


def _sheet_lines(raw: bytes, source: str, wanted: Collection[str]) -> Lines:
    import openpyxl  # slow, and most tables are text

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(raw)).infolist()) > MAX_BYTES:
            raise UserError(f"{source} unpacks to more than the limit of {MAX_BYTES // 1024**2} MB.")
        sheets = [
            [(number, [*map(_cell_text, row)]) for number, row in enumerate(sheet.values, 1)]
            for sheet in openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets
        ]
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError):
        raise UserError(f"{source} is a zip file but no xlsx workbook that can be read.") from None
    return max(sheets, key=lambda lines: find_header(lines, wanted)[0], default=[])
