"""A report as a person reads it: sections of paragraphs and tables, in no particular format."""

from dataclasses import dataclass, field
from typing import ClassVar

from analysis.stats.estimates import Estimate


@dataclass(frozen=True)
class Number:
    """A figure as it is printed. A spreadsheet gets `value` and `interval` instead."""

    value: float | None
    text: str
    interval: tuple[float, float] | None = None
    interval_text: str = ""


Cell = str | Number


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str
    prominent: bool = False


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    caption: str
    headers: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Number) for row in self.rows) for at in range(len(self.headers))]


Block = Paragraph | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


def _digits(value: float, places: int) -> str:
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def number(value: float | None, places: int = 3, interval: tuple[float, float] | None = None) -> Number:
    if value is None:
        return Number(None, "–")
    ends = f"[{_digits(interval[0], places)}, {_digits(interval[1], places)}]" if interval else ""
    return Number(value, _digits(value, places), interval, ends)


def count(value: int | None) -> Number:
    return number(value, 0)


def p_value(value: float | None) -> Number:
    return Number(value, "< 0.001") if value is not None and value < 0.001 else number(value)


class Footnotes:
    """Collects the reasons and notes of a table's figures, and marks each figure with its own."""

    def __init__(self) -> None:
        self._marks: dict[str, int] = {}

    def cell(self, estimate: Estimate, places: int = 3) -> Number:
        shown = number(estimate.value, places, estimate.ci95)
        texts = filter(None, (estimate.reason, estimate.note))
        marks = "".join(f" ({self._marks.setdefault(text, len(self._marks) + 1)})" for text in texts)
        return Number(shown.value, shown.text, shown.interval, (shown.interval_text + marks).strip())

    @property
    def notes(self) -> list[str]:
        return [f"({mark}) {text[0].upper()}{text[1:]}." for text, mark in self._marks.items()]


def estimate_table(caption: str, figures: list[tuple[str, Estimate]], places: int = 3) -> Table:
    footnotes = Footnotes()
    rows: list[list[Cell]] = [
        [label, footnotes.cell(figure, places), f"{figure.n:,} {figure.of}" if figure.n else ""]
        for label, figure in figures
    ]
    return Table(caption, ["Figure", "Value [95% interval]", "n"], rows, footnotes.notes)
