import io
import tracemalloc
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.files.answers import read_answers
from annotation.files.items import Reading, read_items
from annotation.files.texts import TextEncoding
from annotation.files.wide import read_long_or_wide
from annotation.files.writing import guard, unguard
from jobs.errors import UserError

CLEAN = 'image,caption,truth\na.png,"Café, déjà vu",2.5\nb.png,NA,\nc.png,007,1\n'
SEMICOLONS = "image;caption;truth\na.png;Café, déjà vu;2,5\nb.png;NA;\nc.png;007;1\n"


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (
        ["image", "caption", "truth"],
        ["a.png", "Café, déjà vu", 2.5],
        ["b.png", "NA"],
        ["c.png", "007", 1],
    ):
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "decimal commas": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "title and gaps": "My study, final\n\n" + CLEAN.replace("\nb", "\n,,\n\nb"),
    "loose header": CLEAN.replace("image,caption,truth", " Image , CAPTION,Truth,"),
    "xlsx": workbook(),
    "jsonl": '{"image":"a.png","caption":"Café, déjà vu","truth":2.5}\n{"image":"b.png","caption":"NA"}\n'
    '{"caption":"007","image":"c.png","truth":1}',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_reads_the_same(write, form):
    rows = [(item.image, item.caption, item.truth) for item in read_items(write(FORMS[form]))]
    assert rows == [("a.png", "Café, déjà vu", 2.5), ("b.png", "NA", None), ("c.png", "007", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("image,caption\n", "no rows"),
        ("image,text\na,b", "no 'caption' column"),
        ("image,caption,Caption\na,b,c", "two columns"),
        ("image,caption\na,one\nb,two, three", "row 3: it has 3 cells"),
        ('image,caption\na,"one\nb,two', "row 2: a quotation mark"),
        ("image,caption\na,", "row 2: caption is empty"),
        ("image,caption,truth\na,b,good", "row 2: truth is 'good'"),
        ("image,caption,truth\na,b,inf", "not a number"),
        ('image,caption,truth\na,b,"1,234"', "decimal or thousands"),
        ("id,image,caption\n1,a,b\n1,c,d", "row 3: the id '1' is on row 2"),
        ("image,caption\na,café\nb,it".encode() + b"\x92s", "line 3: a character"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a table"),
        ('{"image":"a","caption":"b"}\n[1]', "row 2"),
    ],
)
def test_a_bad_items_file_names_the_cause(write, content, message):
    with pytest.raises(UserError, match=message):
        read_items(write(content))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,x,y,3,,", "must be a, b or tie"),
        ("p,x,,a,,", "not a number"),
        ("p,x,x,a,,", "compared with itself"),
        ("p,x,,3,-2,", "seconds is negative"),
        (",x,,3,,", "annotator is empty"),
        ("p,x,,3,,1\nq,x,,3,,2", "row 3: 'x' has truth 2.0 here but 1.0 on another row"),
    ],
)
def test_a_bad_answers_file_names_the_cause(write, rows, message):
    with pytest.raises(UserError, match=message):
        read_answers(write(f"annotator,item_a,item_b,answer,seconds,truth_a\n{rows}"))


def test_tasks_are_inferred_from_the_images(write):
    file = write(
        "annotator,item_a,item_b,answer,image_a,image_b\np,x,,3,1,\np,x,y,A,1,1\np,x,z,Tie,1,2\np,v,w,b,,"
    )
    assert [row.task for row in read_answers(file).answers] == [
        "rating",
        "same_image",
        "cross_pair",
        "cross_pair",
    ]


def test_vicr_has_1118_ratings(shared):
    items = read_items(shared / "vicr" / "VICR_Sample250.csv")
    assert (len(items), sum(len(item.ratings) for item in items)) == (249, 1118)


@given(st.text("'=+-@a1", max_size=5))
def test_guarding_a_cell_can_be_undone(text):
    assert unguard(guard(text)) == text
    assert not guard(text).startswith(("=", "+", "@"))


def test_stray_quotation_marks_do_not_merge_tab_separated_rows(write):
    items = read_items(write('image\tcaption\na\t"Stop sign\nb\tA dog\nc\tA rule of 12"'))
    assert [item.caption for item in items] == ['"Stop sign', "A dog", 'A rule of 12"']


def test_ids_survive_pandas_and_a_system_may_be_called_none(write):
    assert read_answers(write("annotator,item_a,item_b,answer\np,2,3.0,a")).answers[0].item_b == "3"
    [row] = read_answers(write("observer,condition_A,condition_B,is_A_selected\no,blip,none,1")).answers
    assert (row.system_b, row.answer) == ("none", "a")


def test_a_row_of_totals_is_not_taken_for_an_item(write):
    with pytest.raises(UserError, match="row 4: 'Total' looks like a summary"):
        read_long_or_wide(write("id,rating_1,rating_2\na,1,2\nb,3,3\nTotal,4,5"), {})


def saved(*sheets, change=lambda book: None):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for at, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{at}", at)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(buffer)
    return buffer.getvalue()


def test_answers_on_a_second_sheet_are_not_dropped_unseen(write):
    sheets = [[["annotator", "item_a", "answer"], [name, "x", 3]] for name in ("ann", "bob")]
    with pytest.raises(UserError, match="sheets 's0' and 's1'"):
        read_answers(write(saved(*sheets)))
    hidden = saved(
        *sheets,
        change=lambda book: (setattr(book, "active", 1), setattr(book["s0"], "sheet_state", "hidden")),
    )
    assert [row.annotator for row in read_answers(write(hidden)).answers] == ["bob"]


def test_a_merged_cell_holds_for_each_of_its_rows(write):
    rows = [["Title"], ["image", "caption", "system"], ["a", "one", "blip"], [None, "two"], ["b", "three"]]
    book = saved(rows, change=lambda book: [*map(book["s0"].merge_cells, ("A1:C1", "A3:A4", "C3:C6"))])
    assert [(item.image, item.system) for item in read_items(write(book))] == [
        (name, "blip") for name in "aab"
    ]


def test_a_formula_with_no_saved_result_is_not_an_empty_cell(write):
    rows = [["image", "caption", "rating_1"], ["a", "=) a happy dog", 2]]
    assert read_items(write(saved(rows)))[0].caption == "=) a happy dog"
    with pytest.raises(UserError, match="row 3: rating_1 is '=C2'"):
        read_items(write(saved([*rows, ["b", "a cat", "=C2"]])))


def test_a_workbook_that_openpyxl_trips_on_is_refused_clearly(write):
    whole, odd = zipfile.ZipFile(io.BytesIO(workbook())), io.BytesIO()
    with zipfile.ZipFile(odd, "w") as file:
        for name in whole.namelist():
            file.writestr(name, whole.read(name).replace(b"<workbookView", b'<workbookView WindowWidth="1"'))
    with pytest.raises(UserError, match="Save it again"):
        read_items(write(odd.getvalue()))


def test_a_header_may_leave_the_row_numbers_unnamed(write):
    answers, _ = read_long_or_wide(write(",rating_1,rating_2\n0,1,2\n1,2,3"), {})
    assert [row.answer for row in answers] == [1, 2, 2, 3]


@pytest.mark.parametrize(
    ("encoding", "caption"),
    [
        ("cp1250", "Pes běží po louce s míčem a muž jede na kole přes město"),
        ("cp1254", "Bir köpek çayırda koşuyor ve bir adam dağda"),
        ("cp1252", "Il cane è lì e non corre più"),
        ("cp1252", "A piñata beside a crème brûlée"),
    ],
)
def test_the_western_code_page_is_guessed_and_others_can_be_named(write, encoding, caption):
    reading = Reading(encoding=TextEncoding("" if encoding == "cp1252" else encoding))
    file = write(f"image,caption\na.jpg,{caption}\n".encode(encoding))
    assert read_items(file, reading=reading)[0].caption == caption


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("annotator,item_a,answer,note\n", "p,x,3,{note}\n"),
        ("annotator\titem_a\tanswer\tnote\n", "p\tx\t3\t{note}\n"),
        ("", '{{"annotator": "p", "item_a": "x", "answer": 3, "note": "{note}"}}\n'),
    ],
    ids=["csv", "tsv", "jsonl"],
)
def test_reading_answers_holds_a_fraction_of_the_file(write, monkeypatch, header, line):
    monkeypatch.setattr("annotation.files.tables.PART_ROWS", 10)
    monkeypatch.setattr("annotation.files.lines._CELLS_SHARED", 10)
    file = write(header + "".join(line.format(note=f"{at:05}" * 8000) for at in range(300)))
    tracemalloc.start()
    try:
        count, peak = read_answers(file).count, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 300
    assert peak < file.stat().st_size / 2
