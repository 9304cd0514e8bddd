"""A table with one column of captions for each system."""

import re
from collections.abc import Collection, Mapping, Sequence

from annotation.files.lines import Lines, normal_name
from annotation.files.tables import Table
from jobs.errors import UserError

_AFFIX = re.compile(r"^caption[\s_:.-]+|[\s_:.-]+caption$", re.IGNORECASE)
_NO_SYSTEM = re.compile(r"(text|description|sentence|note|comment|remark|question|prompt|title)s?")
_REFERENCE = re.compile(r"(ref|reference)s?_?\d*")


def guess_systems(table: Table, roles: Collection[str]) -> list[str]:
    """Find the headers of the columns of captions, if the table leaves no doubt."""
    if "caption" in table.columns or "system" in table.columns:
        return []
    others = table.others(roles)
    if len(marked := [at for at in others if _AFFIX.search(table.headers[at])]) > 1:
        return [table.headers[at] for at in marked]
    prose = [
        table.headers[at]
        for at in others
        if _holds_sentences(table, at) and not _REFERENCE.fullmatch(normal_name(table.headers[at]))
    ]
    # One that is short-worded might be a system too, and would be left out unseen.
    doubtful = any(_is_wordy(table, at) and not _holds_sentences(table, at) for at in others)
    if len(prose) < 2 or doubtful or any(_NO_SYSTEM.fullmatch(normal_name(header)) for header in prose):
        return []
    return prose


def _sample(table: Table, at: int) -> list[str]:
    return [row.cells[at] for row in table.rows[:200] if row.cells[at]]


def _is_wordy(table: Table, at: int) -> bool:
    return any(" " in cell for cell in _sample(table, at))


def _holds_sentences(table: Table, at: int) -> bool:
    cells = _sample(table, at)
    sentences = {cell for cell in cells if re.search(r"[^\W\d]\W* +\W*[^\W\d]", cell)}
    return bool(cells) and len(sentences) * 2 >= len(cells)


def one_row_per_system(table: Table, systems: Sequence[str], scores: Collection[str]) -> Table:
    """Give each system's caption a row. `scores` are columns that judge one caption, so cannot be shared."""
    places = [*dict.fromkeys(table.position(header, "to use as a system's captions") for header in systems)]
    for role in ("caption", "system", *scores):
        if role in table.columns and table.columns[role] not in places:
            raise UserError(
                f"{table.source} has a column of captions for each system, so it is unclear whose "
                f"{table.headers[table.columns[role]]!r} is. Remove or rename that column."
            )
    kept = {at: name for name, at in table.columns.items() if at not in places}
    headers = [
        table.headers[at] if normal_name(table.headers[at]) == name else name for at, name in kept.items()
    ]
    derived = table.derive([*headers, "caption", "system"], _system_lines(table, places, kept))
    derived.unread = table.unread
    return derived


def _system_lines(table: Table, places: Sequence[int], kept: Mapping[int, str]) -> Lines:
    """Yield a line for each caption in the columns at `places`, with the cells of the `kept` columns."""
    for row in table.rows:
        if not any(row.cells[at] for at in places):
            raise row.error("it has no caption from any system.")
        for at in places:
            system = _AFFIX.sub("", table.headers[at])
            shared = [
                f"{row.cells[each]}-{system}" if name == "id" and row.cells[each] else row.cells[each]
                for each, name in kept.items()
            ]
            if row.cells[at]:
                yield row.line, [*shared, row.cells[at], system]
