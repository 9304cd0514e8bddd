"""A table whose rows wait on disk. A reader treats it as any other, and so may check all rows against each other."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast

from annotation.files.disk_rows import DiskRows
from annotation.files.lines import Lines, TextList
from annotation.files.tables import Roles, Row, Table, read_parts

T = TypeVar("T")


class LongTable(Table):
    def keep(self, lines: Lines) -> None:
        """Make these lines the table's rows."""
        rows = DiskRows((_packed(number, cells) for number, cells in lines), self._row)
        self.rows = cast(list[Row], rows)

    def _row(self, number: int, cells: list[str], lists: dict[int, list[str]]) -> Row:
        for at, entries in lists.items():
            cell = cells[at] = TextList(cells[at])
            cell.entries = entries
        return Row(self, number, cells)

    def derive(self, headers: Sequence[str], lines: Lines) -> Table:
        table = cast(LongTable, super().derive(headers, ()))
        table.keep(lines)
        return table

    def column(self, role: str, read: Callable[..., T], *arguments: Any, **options: Any) -> list[T]:
        if role not in self.columns:
            return super().column(role, read, *arguments, **options)
        at, values, column = self.columns[role], dict[str, T](), []
        for row in self.rows:
            if row.cells[at] not in values:
                values[row.cells[at]] = read(row, role, *arguments, **options)
            column.append(values[row.cells[at]])
        return column


def _packed(number: int, cells: list[str]) -> tuple[int, list[str], dict[int, list[str]]]:
    lists = {at: cell.entries for at, cell in enumerate(cells) if isinstance(cell, TextList)}
    return number, [*map(str, cells)], lists


def read_long_table(path: Path, known: Collection[str], roles: Roles | None = None, **options: Any) -> Table:
    """Read the whole table, and leave it on disk if it has several parts. The arguments are `read_parts`'."""
    parts = read_parts(path, known, roles, **options)
    first = next(parts)
    if (second := next(parts, None)) is None:
        return first
    table = LongTable(**{each.name: getattr(first, each.name) for each in fields(Table) if each.init})

    def lines() -> Lines:
        for part in chain([first, second], parts):
            table.short_lines |= part.short_lines
            yield from ((row.line, row.cells) for row in part.rows)
            # Rows and their table point at each other, which would leave them to the garbage collector.
            part.rows.clear()

    table.keep(lines())
    return table


def with_lines(table: Table, lines: Lines) -> Table:
    """Make a table that has this one's columns and roles, and other rows."""
    derived = table.derive(table.headers, lines)
    derived.columns, derived.choices, derived.unread = table.columns, table.choices, table.unread
    return derived
