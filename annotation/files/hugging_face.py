"""Hugging Face data sets: a Parquet file, or the metadata file of a folder of images."""

from pathlib import Path

from annotation.files.caption_lists import captions_in
from annotation.files.formats import Format
from annotation.files.lines import Lines, normal_name
from annotation.files.long_tables import with_lines
from annotation.files.shards import find_shards, pattern_of
from annotation.files.tables import Table
from jobs.errors import UserError

_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
#: The columns that play a role if none has its name, the likeliest first.
_USUAL_NAMES = {
    "image": ("file_name", "image_file_name"),
    "caption": ("text", "captions", "sentences"),
}


def table_of(folder: Path) -> Path:
    """Find the table of an image folder. A folder of Parquet shards is itself the table."""
    found = [folder / name for name in _METADATA if (folder / name).is_file()]
    if len(found) == 1:
        return found[0]
    if not found and find_shards(folder):
        return folder
    if not found:
        below = (file for name in (*_METADATA[:2], "*.parquet") for file in folder.glob(f"*/{name}"))
        found = sorted({*map(pattern_of, below)})
    if not found:
        raise UserError(f"{folder} is a folder with no {' or '.join(_METADATA)}. Name the table's file.")
    listed = ", ".join(f"'{table}'" for table in found)
    raise UserError(f"{folder} is a folder. Name one of its tables: {listed}.")


def _is_data_set(table: Table) -> bool:
    if table.format == Format.PARQUET or Path(table.source).name in _METADATA:
        return True
    is_plain = table.format in (Format.TEXT, Format.JSON_LINES)
    return is_plain and not {*map(normal_name, table.headers)}.isdisjoint(_USUAL_NAMES["image"])


def name_roles(table: Table) -> None:
    """Give a data set's usual columns their roles. Any other table is left as it is."""
    if not _is_data_set(table):
        return
    if table.format == Format.COCO_RESULTS:
        table.format = Format.JSON_LINES  # a metadata file's `image_id` does not make it a system's results
    for role, names in _USUAL_NAMES.items():
        if role not in table.columns and (name := next(filter(table.columns.__contains__, names), None)):
            table.columns[role] = table.columns.pop(name)


def one_caption_per_row(table: Table) -> Table:
    """Give each caption in a data set's lists a row. Those of the row `ID` get the ids `ID-1`, `ID-2` and so on."""
    if not _is_data_set(table) or "caption" not in table.columns:
        return table
    return with_lines(table, _caption_lines(table))


def _caption_lines(table: Table) -> Lines:
    for row in table.rows:
        captions = captions_in(row, "caption")
        if len(captions) < 2:
            yield row.line, row.cells
            continue
        if scored := [
            name for name in table.columns if name.startswith(("truth", "rating")) and row.text(name)
        ]:
            raise row.error(
                f"it has {len(captions)} captions for one {scored[0]}. Give each a row of its own."
            )
        for number, caption in enumerate(captions, 1):
            cells = [*row.cells]
            cells[table.columns["caption"]] = caption
            if code := row.text("id"):
                cells[table.columns["id"]] = f"{code}-{number}"
            yield row.line, cells
