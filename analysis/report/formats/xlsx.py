"""A sheet for each section. Figures are numbers, and an interval's ends have columns of their own."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from analysis.report.assembly import Report
from analysis.report.document import Code, Number, Paragraph, Table
from analysis.report.layout import sections

Value = str | float | None
# The same report must give the same bytes, so the file carries no real date.
_DATE = datetime(2000, 1, 1)
_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def write_xlsx(report: Report) -> bytes:
    book = Workbook()
    book.remove(book.active)
    for section in sections(report):
        sheet = _Sheet(book.create_sheet(section.short_title or section.title))
        sheet.add([f"{report.title}. {section.title}"], bold=True)
        for block in section.blocks:
            if isinstance(block, Paragraph):
                sheet.add([])
                sheet.add_prose(block.text)
            elif isinstance(block, Code):
                for line in ["", *block.text.splitlines()]:
                    sheet.add([line])
            elif isinstance(block, Table):
                sheet.add([])
                sheet.add([block.caption], bold=True)
                for at, row in enumerate(_spread(block)):
                    sheet.add(row, bold=at == 0)
                for note in block.notes:
                    sheet.add_prose(note)
    return _saved(book)


def _spread(table: Table) -> Iterator[tuple[Value, ...]]:
    """Give intervals' ends and footnotes' marks their own columns. Returns the rows, headers first."""
    columns: list[list[Value]] = []
    for header, *cells in zip(table.headers, *table.rows, strict=True):
        columns.append([header, *(cell if isinstance(cell, str) else cell.value for cell in cells)])
        figures = [cell if isinstance(cell, Number) else Number(None, "") for cell in cells]
        if any(each.interval for each in figures):
            lows, highs = zip(*(each.interval or (None, None) for each in figures), strict=True)
            columns += [["95% low", *lows], ["95% high", *highs]]
        if any(each.marks for each in figures):
            columns.append(["Note", *(each.marks for each in figures)])
    return zip(*columns, strict=True)


class _Sheet:
    def __init__(self, sheet: Worksheet) -> None:
        self.sheet, self.row = sheet, 0
        for column in "ABCDEFGHIJKLMN":
            sheet.column_dimensions[column].width = 58 if column == "A" else 16

    def add(self, values: Sequence[Value], *, bold: bool = False) -> None:
        self.row += 1
        for column, value in enumerate(values, 1):
            if value is None or value == "":
                continue
            cell = self.sheet.cell(self.row, column)
            if isinstance(value, str):
                cell.value = re.sub("[\ufffe\uffff]", "", ILLEGAL_CHARACTERS_RE.sub("", value))
                cell.data_type = "s"  # or a name that starts with = would be a formula
            else:
                cell.value = round(value, 10)
                cell.number_format = "0.000" if isinstance(value, float) else "#,##0"
            if bold:
                cell.font = _BOLD

    def add_prose(self, text: str) -> None:
        self.add([text])
        self.sheet.merge_cells(f"A{self.row}:E{self.row}")
        self.sheet.cell(self.row, 1).alignment = _WRAPPED
        self.sheet.row_dimensions[self.row].height = min(15 * (1 + len(text) // 115), 400)


def _saved(book: Workbook) -> bytes:
    book.properties.created = book.properties.modified = _DATE
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
