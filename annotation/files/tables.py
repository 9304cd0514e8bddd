"""Read a table as people save them: CSV, TSV, xlsx or JSON Lines, in any usual encoding.

Every cell stays text until a caller asks for a number, so `007` and `NA` come through as typed.
"""

import codecs
import csv
import io
import itertools
import json
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import charset_normalizer

from annotation.files.writing import unguard
from jobs.errors import UserError

MAX_BYTES = 1024**3
MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "<na>"}
_HEADER_WITHIN = 30
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)

T = TypeVar("T")
Lines = Iterable[tuple[int, list[str]]]


def normal_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lstrip("\ufeff#").strip().lower())


@dataclass
class Table:
    source: str
    headers: list[str]
    rows: list["Row"] = field(default_factory=list)
    #: A column's position, by its normal name or by the role that the user gave it.
    columns: dict[str, int] = field(default_factory=dict)
    decimal_comma: bool = False

    def require(self, *roles: str) -> None:
        if missing := [role for role in roles if role not in self.columns]:
            raise UserError(
                f"{self.source} has no {' or '.join(map(repr, missing))} column. Its columns are: "
                f"{', '.join(filter(None, self.headers))[:300]}. "
                f"Rename one, or use --column {missing[0]}=NAME."
            )

    def column(self, role: str, read: Callable[..., T], *arguments: Any, **options: Any) -> list[T]:
        """`read(row, role, …)` for every row, worked out once for each distinct text."""
        if role not in self.columns:
            return [read(self.rows[0], role, *arguments, **options)] * len(self.rows) if self.rows else []
        texts, values = self._by_column[self.columns[role]], {}
        for text, row in zip(texts, self.rows, strict=True):
            if text not in values:
                values[text] = read(row, role, *arguments, **options)
        return [*map(values.__getitem__, texts)]

    @cached_property
    def _by_column(self) -> list[tuple[str, ...]]:
        return [*zip(*(row.cells for row in self.rows), strict=False)] or [()] * len(self.headers)

    def others(self, roles: Collection[str]) -> list[int]:
        """The positions of the named columns that play none of these roles."""
        used = {self.columns[role] for role in roles if role in self.columns}
        return [at for at, header in enumerate(self.headers) if header and at not in used]


@dataclass(slots=True)
class Row:
    table: Table
    line: int
    cells: list[str]

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.table.source}, row {self.line}: {cause}")

    def text(self, role: str, *, required: bool = False, limit: int = 10_000) -> str:
        at = self.table.columns.get(role)
        text = "" if at is None else self.cells[at]
        if required and not text:
            raise self.error(f"{role} is empty.")
        if len(text) > limit:
            raise self.error(f"{role} has {len(text):,} characters, and may have at most {limit:,}.")
        return text

    def name(self, role: str, *, required: bool = False, limit: int = 200) -> str:
        """Text that identifies something. The two ways to type an accent must not make two names."""
        return unicodedata.normalize("NFC", self.text(role, required=required, limit=limit))

    def word(self, role: str, allowed: Collection[str], default: str) -> str:
        text = self.text(role)
        if not text:
            return default
        if (word := text if text in allowed else normal_name(text)) not in allowed:
            raise self.error(f"{role} is {text!r}, and must be one of: {', '.join(allowed)}.")
        return word

    def number(self, role: str) -> float | None:
        text = self.text(role).replace("−", "-")
        if text.lower() in MISSING:
            return None
        if not _NUMBER.fullmatch(text) or len(text) > 40:
            raise self.error(f"{role} is {text!r}, which is not a number.")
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


def read_table(
    path: Path, known: Collection[str], roles: Mapping[str, str] | None = None, *, name: str = ""
) -> Table:
    """`known` column names mark the header row. `roles` gives the user's own name for some of them."""
    source, roles = name or path.name, roles or {}
    wanted = {*known, *map(normal_name, roles.values())}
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
        separator = max(",;\t|", key=lambda mark: _find_header(_peek(text, mark), wanted)[0])
        lines = _csv_lines(text, separator, source)
    table = _assemble(list(lines), wanted, source)
    table.decimal_comma = separator == ";" or any(
        "," in cell and _NUMBER.fullmatch(cell) and not _THOUSANDS_OR_DECIMAL.fullmatch(cell)
        for row in table.rows[:500]
        for cell in row.cells
    )
    _assign_roles(table, roles)
    return table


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


def _find_header(lines: Lines, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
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
    return max(sheets, key=lambda lines: _find_header(lines, wanted)[0], default=[])


def _assemble(lines: list[tuple[int, list[str]]], wanted: Collection[str], source: str) -> Table:
    lines = [(number, cells) for number, cells in lines if any(cells)]
    if not lines:
        raise UserError(f"{source} is empty.")
    start = _find_header(lines, wanted)[1]
    table = Table(source, lines[start][1])
    for at, header in enumerate(table.headers):
        if header and table.columns.setdefault(normal_name(header), at) != at:
            raise UserError(f"{source} has two columns called {header!r}.")
    width = max(table.columns.values()) + 1
    for number, cells in lines[start + 1 :]:
        short = len(table.headers) - len(cells)
        row = Row(table, number, cells + [""] * short if short > 0 else cells)
        if len(cells) > width and any(cells[width:]):
            raise row.error(
                f"it has {len(cells)} cells under {width} headers. Text with commas needs quotation marks."
            )
        if cells != table.headers:
            table.rows.append(row)
    if not table.rows:
        raise UserError(f"{source} has a header but no rows.")
    return table


def _assign_roles(table: Table, roles: Mapping[str, str]) -> None:
    for role, header in roles.items():
        if normal_name(header) not in table.columns:
            raise UserError(
                f"{table.source} has no column {header!r} to use as {role}. "
                f"Its columns are: {', '.join(table.headers)[:300]}."
            )
    given = {role: table.columns[normal_name(header)] for role, header in roles.items()}
    table.columns = {name: at for name, at in table.columns.items() if at not in given.values()} | given


def parse_roles(options: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Read `--column ROLE=NAME` options."""
    roles = {}
    for option in options:
        role, _, header = option.partition("=")
        role = normal_name(role)
        if not header.strip() or not (role in known or re.fullmatch(r"rating_\d+", role)):
            raise UserError(f"--column takes ROLE=NAME, not {option!r}. The roles are: {', '.join(known)}.")
        roles[role] = header
    return roles
