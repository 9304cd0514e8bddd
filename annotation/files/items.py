"""The items file."""

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from annotation.files import hugging_face, label_tasks, published
from annotation.files.caption_lists import captions_in
from annotation.files.disk_rows import DiskRows
from annotation.files.flickr8k import CAPTIONS_FILE
from annotation.files.formats import FLICKR_JUDGMENTS, Format
from annotation.files.item_ids import UsedIds, used_ids
from annotation.files.layouts import label_studio_flat
from annotation.files.long_tables import read_long_table, with_lines
from annotation.files.naming import Catalogue, content_id
from annotation.files.systems import guess_systems, one_row_per_system
from annotation.files.tables import NeedsRoles, Roles, Row, Table
from annotation.files.texts import GUESSED, TextEncoding
from jobs.errors import UserError

ROLES = ("id", "image", "caption", "system", "context", "truth", "fold")
#: A column that exports have once an item is withdrawn.
WITHDRAWN = "withdrawn"
#: The system of these is by default the file's name.
_OF_ONE_SYSTEM = (Format.COCO_RESULTS, Format.CAPTION_MAP)


@dataclass(frozen=True)
class Reading:
    """What the user says of an items file, besides its columns' roles."""

    #: For rows that name none.
    system: str = ""
    #: The folds to keep, with commas between.
    split: str = ""
    #: The headers of the columns that each hold one system's captions. None leaves it to a guess.
    systems: Sequence[str] | None = None
    #: The file that this one's ids point into.
    annotations: Path | None = None
    #: Where to look for the images of a published file.
    places: Sequence[Catalogue] = ()
    #: Of both files.
    encoding: TextEncoding = GUESSED


PLAIN = Reading()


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
    withdrawn: bool = False


def rating_columns(table: Table) -> dict[str, str]:
    """Find the table's columns of earlier ratings, and name each rating_N."""
    matches = filter(None, (re.fullmatch(r"rating_?(\d{1,4})", name) for name in table.columns))
    found = {f"rating_{number}": name for number, name in sorted((int(each[1]), each[0]) for each in matches)}
    # People often leave the number off the first column.
    bare = next((name for name in ("rating", "ratings") if name in table.columns), None)
    if bare and "rating_2" in found and "rating_1" not in found:
        return {"rating_1": bare} | found
    return found


def read_ratings(row: Row, columns: Mapping[str, str]) -> dict[str, float]:
    return {name: rating for name, role in columns.items() if (rating := row.number(role)) is not None}


def read_items(
    path: Path, roles: Roles | None = None, *, name: str = "", reading: Reading = PLAIN
) -> Sequence[ItemRow]:
    """Read and check the whole file. Its items wait on disk."""
    table = read_long_table(path, ROLES, roles, name=name, encoding=reading.encoding)
    if (
        table.format in FLICKR_JUDGMENTS
        and not reading.annotations
        and path.with_name(CAPTIONS_FILE).is_file()
    ):
        reading = replace(reading, annotations=path.with_name(CAPTIONS_FILE))
    return parse_items(table, reading)


def _one_item_per_row(table: Table, reading: Reading) -> Table:
    hugging_face.name_roles(table)
    table = hugging_face.one_caption_per_row(table)
    is_flat_export = table.format != Format.LABEL_STUDIO and label_studio_flat.needs_reading_as_tasks(table)
    if is_flat_export:
        table = label_studio_flat.with_whole_ids(table)
        label_studio_flat.name_fields(table)
    if is_flat_export or table.format == Format.LABEL_STUDIO:
        if reading.system:
            raise NeedsRoles(
                "A Label Studio export's systems come from its fields.", "Use --column system=NAME."
            )
        table = label_tasks.as_items(table, reading.places)
    if table.format == Format.FLICKR_CAPTIONS:
        # The published file has captions for a "….jpg.1" that is not among the images.
        table = replace(table, rows=[row for row in table.rows if not row.text("image").endswith(".jpg.1")])
    if table.format == Format.COCO_RESULTS and "id" in table.columns:
        # Each system's file numbers its rows from the start, so these ids would collide.
        table.columns = {name: at for name, at in table.columns.items() if name != "id"}
    if reading.split:
        table = _in_split(table, reading.split)
    table = published.without_empty_captions(table)
    table = published.complete(table, reading.annotations, reading.places, reading.encoding)
    systems = guess_systems(table, ROLES) if reading.systems is None else reading.systems
    if systems:
        table = one_row_per_system(table, systems, ["truth", *rating_columns(table).values()])
    advice = "For a column of captions for each system, use --systems NAME,NAME."
    table.require("image", "caption", advice="" if "caption" in table.columns else advice)
    default = reading.system or (Path(table.source).stem if table.format in _OF_ONE_SYSTEM else "")
    if reading.system and all(row.text("system") for row in table.rows):
        table.no_effect(f"the system {reading.system!r}", "--system", "because every row names its own")
    if default:
        table = table.with_column("system", (row.text("system") or default for row in table.rows))
    return table


def _in_split(table: Table, split: str) -> Table:
    role = "split" if "split" in table.columns and "fold" not in table.columns else "fold"
    table.require(role)
    folds = {row.text(role).lower() for row in table.rows}
    wanted = {name.strip().lower() for name in split.split(",")}
    if unknown := sorted(wanted - folds):
        raise UserError(
            f"{table.source} has no split {unknown[0]!r}. It has: {', '.join(sorted(folds))[:300]}."
        )
    return with_lines(
        table, ((row.line, row.cells) for row in table.rows if row.text(role).lower() in wanted)
    )


def _marks_withdrawn(table: Table) -> bool:
    """Say whether the table has an export's column. One of that name with other values is the user's own."""
    if WITHDRAWN not in table.columns:
        return False
    if not all(row.text(WITHDRAWN).lower() in ("true", "false") for row in table.rows):
        return False
    return any(row.text(WITHDRAWN).lower() == "true" for row in table.rows)


def _caption(row: Row) -> str:
    captions = captions_in(row, "caption")
    if not captions:
        raise row.error("caption is empty.")
    if len(captions) > 1:
        raise row.error(
            f"caption is a list of {len(captions)}. Give each item a row of its own, or import these as references."
        )
    return captions[0]


def parse_items(table: Table, reading: Reading = PLAIN) -> Sequence[ItemRow]:
    table = _one_item_per_row(table, reading)
    if not table.rows:
        raise UserError(f"{table.source} has no items.")
    if rating_columns(table):
        table.refuse_totals()

    def unpack(line: int, cells: list[str], *facts: Any) -> ItemRow:
        return ItemRow(Row(table, line, cells), *facts)

    with used_ids() as ids:
        items = DiskRows(_packed_items(table, ids), unpack)
    table.warn_of_unused()
    table.notices.warn_of_similar("systems", (item.system for item in items))
    return items


def _packed_items(table: Table, ids: UsedIds) -> Iterator[tuple[Any, ...]]:
    """Check each row. Yield its line, its cells and the other fields of its `ItemRow`, as built-in types."""
    ratings_in = rating_columns(table)
    marks = [WITHDRAWN] if _marks_withdrawn(table) else []
    others = table.others([*ROLES, *marks, *ratings_in.values()])
    for row in table.rows:
        image = row.text("image", required=True, limit=1000)
        caption = _caption(row)
        system, context = row.name("system"), row.text("context")
        if "id" in table.columns:
            code = row.name("id", required=True, limit=300)
            first_line, _ = ids.add(code, row.line)
            if first_line != row.line:
                raise row.error(f"the id {code!r} is on row {first_line} too.")
        else:
            code = content_id(image, caption, system, context)
            _, times = ids.add(code, row.line)
            code += f"-{times}" if times > 1 else ""
        ratings = read_ratings(row, ratings_in)
        truth = row.number("truth")
        if truth is None and ratings:
            truth = statistics.fmean(ratings.values())
        kept = [[column, f"{ratings[column]:.15g}" if column in ratings else ""] for column in ratings_in]
        fold = str(row.text("fold", limit=100))
        extra = kept + [[str(header), str(cell)] for header, cell in row.pairs(others)]
        withdrawn = bool(marks) and row.text(WITHDRAWN).lower() == "true"
        texts = map(str, (code, image, caption, system, context))
        yield row.line, [*map(str, row.cells)], *texts, truth, fold, ratings, extra, withdrawn
