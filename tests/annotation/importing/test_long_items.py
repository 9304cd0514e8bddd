"""An items file of several parts waits on disk, and is checked as a whole."""

import json
import tracemalloc

import pytest
from django.core.management import CommandError

from annotation.files import disk_list, disk_rows, tables
from annotation.files.items import Reading, read_items
from annotation.importing import batches
from jobs.errors import UserError
from tests.factories import command, make_study


@pytest.fixture(autouse=True)
def short_parts(monkeypatch):
    monkeypatch.setattr(tables, "PART_ROWS", 3)
    monkeypatch.setattr(disk_rows, "_PART_ROWS", 2)
    monkeypatch.setattr(batches, "ROWS_PER_TRANSACTION", 3)


def table(header, *rows):
    return "\n".join([header, *rows])


PLAIN = [f"i{at},https://images.invalid/{at % 4}.png,A dog {at},3" for at in range(7)]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("i0,a.png,A cat,3", "row 9: the id 'i0' is on row 2 too"),
        ("Total,a.png,all,21", "row 9: 'Total' looks like a summary"),
        ("i9,a.png", "row 9: it has fewer separators .* caption is empty"),
    ],
)
def test_the_last_row_is_checked_against_the_first(write, last, message):
    with pytest.raises(UserError, match=message):
        read_items(write(table("id,image,caption,rating_1", *PLAIN, last)))


def test_copies_splits_and_marks_are_found_across_parts(write):
    rows = [f"a.png,A dog,{'test' if at > 4 else 'train'},{at == 7}" for at in range(8)]
    items = read_items(write(table("image,caption,fold,withdrawn", *rows)), reading=Reading("", "test"))
    assert [(item.row.line, item.code[15:], item.withdrawn) for item in items] == [
        (7, "", False),
        (8, "-2", False),
        (9, "-3", True),
    ]


def test_a_list_of_captions_is_still_one_after_its_wait(write):
    rows = (json.dumps({"id": f"i{at}", "file_name": "a.png", "text": ["A dog", "A pup"]}) for at in range(5))
    items = read_items(write(table(*rows)))
    assert (len(items), items[-1].code, items[-1].caption) == (10, "i4-2", "A pup")


def test_items_are_numbered_across_parts_and_imports(db, write):
    study = make_study(images=0)
    command("import_items", "pilot", write(table("id,image,caption,rating_1", *PLAIN[:2])))
    summary = command("import_items", "pilot", write(table("id,image,caption,rating_1", *PLAIN)))
    assert "Added 5 items to pilot, with 5 earlier ratings. 2 were there already." in summary
    numbers = study.items.order_by("code").values_list("askable_number", "paired_number")
    assert [*numbers] == [(0, 0), (1, 1), (2, 2), (3, None), (4, 3), (5, 4), (6, 5)]


def test_a_conflict_in_the_last_part_leaves_nothing(db, write):
    study = make_study(images=0)
    command("import_items", "pilot", write(table("id,image,caption,truth", PLAIN[6].replace("dog", "cat"))))
    with pytest.raises(CommandError, match="row 8: the study has the item 'i6' already, with caption"):
        command("import_items", "pilot", write(table("id,image,caption,truth", *PLAIN)))
    assert (study.items.count(), study.images.count()) == (1, 1)


def test_two_captions_of_one_line_under_one_id_are_refused_in_any_part(db, write):
    make_study(images=0)
    rows = [f"i{at},https://images.invalid/a.png,A dog," for at in range(2)]
    file = write(table("id,image,caption_x,x_caption", *rows, "i2,https://images.invalid/a.png,A dog,A cat"))
    with pytest.raises(CommandError, match="row 4: the study has the item 'i2-x' already"):
        command("import_items", "pilot", file)


def test_the_reader_does_not_keep_the_items_in_memory(write, monkeypatch):
    monkeypatch.setattr(disk_list, "_IN_MEMORY", 1)
    monkeypatch.setattr(disk_rows, "_PART_ROWS", 50)
    file = write(table("image,caption", *(f"a.png,A dog {at}" for at in range(2000))))
    tracemalloc.start()
    items = read_items(file)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(items) == 2000 and kept < 500_000  # as objects they take three times that
