"""Read and write xlsx. openpyxl is imported late, since it is slow and most tables are text."""

import io
import itertools
import math
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from annotation.files import limits
from jobs.errors import UserError

SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767
# XML cannot hold control characters, so the format spells them _x000D_.
_TO_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x(?!0000)(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([1-9]\d*):[A-Z]{1,3}(\d+)"')


def read_sheets(raw: bytes, source: str, head: int | None) -> dict[str, list[Sequence[object]]]:
    """Read each visible sheet's rows. The parts of a table that was too long for one sheet are joined."""
    import openpyxl

    sheets: dict[str, list[Sequence[object]]] = {}
    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(raw)).infolist())
        limits.check_unpacked(source, unpacked, limits.MAX_UNPACKED_WORKBOOK)
        for sheet in openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows = sheets.setdefault(re.sub(r"^table, part \d+$", "table", sheet.title), [])
            rows += _rows(raw, sheet, source, head)
            limits.check_shape(source, len(rows))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, OSError, SyntaxError, EOFError):
        raise UserError(f"{source} is a zip file but no xlsx workbook that can be read.") from None
    except (TypeError, IndexError, AttributeError):
        # openpyxl is stricter than Excel about what other programs write.
        raise UserError(
            f"{source} has parts that cannot be read. Save it again in a spreadsheet, or as CSV."
        ) from None
    return sheets


def _rows(raw: bytes, sheet: Any, source: str, head: int | None) -> list[list[object]]:
    # Some programs state a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    merged, has_formulas = _scan(sheet)
    rows: list[list[object]] = []
    for row in itertools.islice(_with_formulas(raw, sheet) if has_formulas else sheet.values, head):
        rows.append([_unescape(cell) if isinstance(cell, str) else cell for cell in row])
        limits.check_shape(source, len(rows))
    for column, top, bottom in merged:
        if top <= len(rows) and column <= len(rows[top - 1]):
            for cells in rows[top:bottom]:
                if any(cell is not None for cell in cells):
                    cells += [None] * (column - len(cells))
                    cells[column - 1] = rows[top - 1][column - 1]
    return rows


def _scan(sheet: Any) -> tuple[set[tuple[int, int, int]], bool]:
    """Find each merged range's first column, top and bottom, and whether a cell has a formula.

    openpyxl tells neither of a sheet that it streams.
    """
    from openpyxl.utils import column_index_from_string

    merged, has_formulas, text = set(), False, b""
    with sheet._get_source() as file:
        while chunk := file.read(1024**2):
            text = text[-100:] + chunk
            has_formulas |= b"</f>" in text or b":f>" in text
            for column, top, bottom in _MERGED.findall(text):
                merged.add((column_index_from_string(column.decode()), int(top), int(bottom)))
    return merged, has_formulas


def _with_formulas(raw: bytes, sheet: Any) -> Iterator[list[object]]:
    """Read as typed a formula with no result, which is how a script saves any text that begins with =."""
    import openpyxl

    typed = openpyxl.load_workbook(io.BytesIO(raw), read_only=True)[sheet.title]
    typed.reset_dimensions()
    for cells, texts in zip(sheet.rows, typed.values, strict=True):
        yield [
            getattr(text, "text", text) if cell.value is None and cell.data_type == "n" else cell.value
            for cell, text in zip(cells, texts, strict=True)
        ]


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def workbook_chunks(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)

    def cell(value: object) -> Any:
        if value is None or value == "" or isinstance(value, int):
            return None if value == "" else value
        text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) > CELL_CHARACTERS:
            raise UserError(
                f"A cell has more than xlsx's limit of {CELL_CHARACTERS:,} characters. Export CSV."
            )
        made = WriteOnlyCell(sheet, text)
        # Left to itself, openpyxl takes "=…" for a formula and rounds a number to 16 digits.
        made.data_type = "n" if isinstance(value, float) and math.isfinite(value) else "s"
        if made.data_type == "s" and text[0] in "=+-@":
            made.quotePrefix = True
        return made

    sheet = book.create_sheet("table")
    sheet.append([*map(cell, columns)])
    for at, row in enumerate(rows):
        if at and at % (SHEET_ROWS - 1) == 0:
            sheet = book.create_sheet(f"table, part {len(book.worksheets) + 1}")
            sheet.append([*map(cell, columns)])
        sheet.append([*map(cell, row)])
    with tempfile.TemporaryFile() as file:
        book.save(file)
        file.seek(0)
        yield from iter(lambda: file.read(1024**2), b"")
