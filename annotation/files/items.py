"""The items file."""

import hashlib
import json
import re
import statistics
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from annotation.files.tables import Row, Table, read_table

ROLES = ("id", "image", "caption", "system", "context", "truth", "fold")
MAX_CAPTION = 5000


@dataclass(frozen=True)
class ItemRow:
    row: Row
    code: str
    image: str
    caption: str
    system: str
    context: str
    truth: float | None
    fold: str
    #: Earlier ratings, by their column's name: rating_1, rating_2 and so on.
    ratings: dict[str, float]
    extra: list[list[str]]


def rating_columns(table: Table) -> dict[str, str]:
    """The table's columns of earlier ratings, each under the name rating_N."""
    matches = filter(None, (re.fullmatch(r"rating_?(\d{1,4})", name) for name in table.columns))
    found = {f"rating_{number}": name for number, name in sorted((int(each[1]), each[0]) for each in matches)}
    # People often leave the number off the first column.
    bare = next((name for name in ("rating", "ratings") if name in table.columns), None)
    return {"rating_1": bare} | found if bare and "rating_2" in found and "rating_1" not in found else found


def read_ratings(row: Row, columns: Mapping[str, str]) -> dict[str, float]:
    return {name: rating for name, role in columns.items() if (rating := row.number(role)) is not None}


def read_items(path: Path, roles: Mapping[str, str] | None = None, *, name: str = "") -> list[ItemRow]:
    table = read_table(path, ROLES, roles, name=name)
    table.require("image", "caption")
    ratings_in = rating_columns(table)
    others = table.others([*ROLES, *ratings_in.values()])
    lines: dict[str, int] = {}
    copies: Counter[str] = Counter()
    items = []
    for row in table.rows:
        image = row.text("image", required=True, limit=1000)
        caption = row.text("caption", required=True, limit=MAX_CAPTION)
        system, context = row.name("system"), row.text("context")
        if "id" in table.columns:
            code = row.name("id", required=True, limit=300)
            if lines.setdefault(code, row.line) != row.line:
                raise row.error(f"the id {code!r} is on row {lines[code]} too.")
        else:
            # Made from the content, so that the same row has the same id in any file and in any order.
            code = (
                "i" + hashlib.sha256(json.dumps([image, caption, system, context]).encode()).hexdigest()[:14]
            )
            copies[code] += 1
            code += f"-{copies[code]}" if copies[code] > 1 else ""
        ratings = read_ratings(row, ratings_in)
        truth = row.number("truth")
        if truth is None and ratings:
            truth = statistics.fmean(ratings.values())
        kept = [[column, f"{ratings[column]:.15g}" if column in ratings else ""] for column in ratings_in]
        fold = row.text("fold", limit=100)
        items.append(
            ItemRow(
                row, code, image, caption, system, context, truth, fold, ratings, kept + row.pairs(others)
            )
        )
    return items
