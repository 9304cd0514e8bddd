"""Published formats. The samples are invented, in the shapes that their makers document."""

import json
import zipfile

import openpyxl
import pytest
from django.core.management import CommandError

from annotation.files import limits, workbooks
from annotation.files.answers import read_answers
from annotation.files.items import Reading, read_items
from annotation.files.wide import read_long_or_wide
from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing.sources import Archive
from annotation.models import Answer, Item, Reference
from jobs.errors import UserError
from tests.factories import command, exported, make_study, picture

COCO = {
    "images": [{"id": 7, "file_name": "a.png"}, {"id": 9, "file_name": "b.png"}],
    "annotations": [
        {"id": 1, "image_id": 9, "caption": "A dog.\n"},
        {"id": 2, "image_id": 7, "caption": "A cat."},
    ],
}
KARPATHY = {
    "images": [
        {"filepath": "val2014", "filename": name, "cocoid": n, "split": split, "sentences": [{"raw": text}]}
        for name, n, split, text in (("a.png", 7, "test", "A cat."), ("b.png", 9, "restval", "A dog."))
    ]
}
TOKENS = 'a.png#0\tA cat .\nb.png#0\tA "big , dog .\nc.jpg.1#0\tNo such image .\n'
PAIR = {
    "image": "/data/upload/3/0a1b2c3d-a.png",
    "text1": "A cat.",
    "text2": "A dog.",
    "model1": "x",
    "model2": "y",
}
SINGLE = {"image": "a.png", "caption": "A cat."}


def task(data, kind, *values, **more):
    key = "selected" if kind == "pairwise" else kind
    annotations = [
        {
            "completed_by": who,
            "lead_time": 4.25,
            "result": [{"from_name": "q", "type": kind, "value": {key: v}}],
        }
        | more
        for who, v in enumerate(values, 1)
    ]
    return {"id": 1, "data": data, "annotations": annotations}


@pytest.fixture
def study(db, write):
    write(picture(1), "a.png")
    write(picture(2), "b.png")
    return make_study(images=0)


@pytest.fixture
def dump(write):
    return lambda content, name="file.json": write(json.dumps(content, indent=1), name)


def items(*fields):
    return [*Item.objects.order_by("pk").values_list("image__name", "caption", *fields)]


def test_coco_captions_are_items_and_references_and_results_find_their_images(study, dump):
    for added in (2, 0):
        assert f"Added {added} items" in command("import_items", "pilot", dump(COCO))
    command("import_items", "pilot", dump([{"image_id": 7.0, "caption": "cat"}], "blip.json"))
    assert items("system") == [("b.png", "A dog.", ""), ("a.png", "A cat.", ""), ("a.png", "cat", "blip")]
    assert sorted(Reference.objects.values_list("text", flat=True)) == ["A cat.", "A dog."]


def test_coco_results_find_images_by_an_annotations_file_or_by_name(study, dump, write):
    write(picture(3), "COCO_val2014_000000000042.png")
    command("import_items", "pilot", dump([{"image_id": 42, "caption": "x"}]), "--system", "git")
    results = dump([{"image_id": 9, "caption": "y"}], "ours.json")
    with pytest.raises(CommandError, match="row 1: no image has the id 9"):
        command("import_items", "pilot", results)
    command("import_items", "pilot", results, "--annotations", dump(COCO))
    assert items("system") == [("COCO_val2014_000000000042.png", "x", "git"), ("b.png", "y", "ours")]


def test_a_karpathy_split_becomes_a_fold(study, dump):
    with pytest.raises(CommandError, match=r"no split 'dev'\. It has: restval, test"):
        command("import_items", "pilot", dump(KARPATHY), "--split", "dev")
    command("import_items", "pilot", dump(KARPATHY), "--split", "test")
    assert items("fold") == [("a.png", "A cat.", "test")]


def test_flickr8k_judgments_take_their_captions_from_the_token_file(write):
    experts = write("a.png\tb.png#0\t1\t2\t3\n", "ExpertAnnotations.txt")
    with pytest.raises(UserError, match=r"Flickr8k\.token\.txt"):
        read_items(experts)
    assert [item.image for item in read_items(write(TOKENS, "Flickr8k.token.txt"))] == ["a.png", "b.png"]
    [item] = read_items(experts)
    assert (item.image, item.caption, [*item.ratings.values()]) == ("a.png", 'A "big , dog .', [1, 2, 3])
    crowd = write("a.png\ta.png#0\t0.25\t1\t3\n", "CrowdFlowerAnnotations.txt")
    assert read_items(crowd)[0].truth == 0.25
    assert [row.answer for row in read_long_or_wide(crowd, {})[0]] == [1, 0, 0, 0]


def test_references_go_to_the_studys_images_once(study, write, dump):
    with pytest.raises(CommandError, match="Import the items first"):
        command("import_references", "pilot", dump(COCO))
    command("import_items", "pilot", write("image,caption\na.png,x"))
    file = write("image,reference\nimages/a.png,One.\nimages/a.png,One.\nz.png,Two.")
    assert "Added 2 references to pilot. Left out 1" in command("import_references", "pilot", file)
    assert "Added 0" in command("import_references", "pilot", file)
    assert "Added 1" in command("import_references", "pilot", dump(KARPATHY))


def test_a_label_studio_export_gives_items_answers_and_a_report(study, dump):
    file = dump([task(PAIR, "pairwise", "left", "right"), task(PAIR, "pairwise", "left", was_cancelled=True)])
    command("import_items", "pilot", file)
    assert "Added 2 answers" in command("import_answers", "pilot", file)
    assert items("system") == [("0a1b2c3d-a.png", "A cat.", "x"), ("0a1b2c3d-a.png", "A dog.", "y")]
    assert [(row["task"], row["system_a"], row["answer"], row["seconds"]) for row in exported(study)] == [
        ("same_image", "x", "a", "4.25"),
        ("same_image", "x", "b", "4.25"),
    ]
    assert [row.answer for row in read_long_or_wide(file, {})[0]] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (task(SINGLE, "rating", 4, 2), [4, 2]),
        (task(SINGLE, "choices", ["3 - fair"], ["Yes"]), [3, 1]),
        (task(PAIR, "choices", ["Caption B"], ["text1"], ["Equal"], ["y"]), ["b", "a", "tie", "b"]),
    ],
)
def test_label_studio_choices_and_ratings(dump, content, expected):
    assert [row.answer for row in read_answers(dump([content])).answers] == expected


def test_a_choice_with_no_plain_meaning_must_be_given_one(study, dump):
    file = dump([task(SINGLE, "choices", ["Good"], ["Blurry"])])
    with pytest.raises(CommandError, match='--choice "Good=VALUE"'):
        command("import_answers", "pilot", file)
    command("import_answers", "pilot", file, "--choice", "good=4", "--choice", "Blurry=skip")
    assert Answer.objects.get().value == 4


def test_a_column_of_captions_for_each_system(write):
    def read(text, **options):
        return [(i.code, i.system, i.caption) for i in read_items(write(text), reading=Reading(**options))]

    expected = [("1-BLIP", "BLIP", "a cat"), ("1-git", "git", "a dog")]
    assert read("id,image,BLIP,git\n1,a.png,a cat,a dog") == expected
    assert read("id,image,caption_BLIP,caption_git,note\n1,a.png,a cat,a dog,so so") == expected
    doubtful = "id,image,BLIP,git,notes\n1,a.png,a cat,a dog,so so"
    with pytest.raises(UserError, match="--systems"):
        read(doubtful)
    assert read(doubtful, systems=["blip", "git"]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(COCO, indent=1)[:-9], "not valid JSON"),
        (json.dumps(COCO | {"images": []}), "no image has the id 9"),
        (json.dumps(COCO | {"annotations": [{"image_id": 7, "bbox": []}]}), "has no 'caption'"),
        ('[{"data": {}, "annotations": [3]}]', "not a task"),
        ("[]", "is empty"),
        ("```json\n[]\n```", "code fence"),
        (TOKENS + "oops", "row 4"),
        ("image,caption\na," + "x" * 5001, "at most 5,000"),
        ("image,caption\na," + "x" * 200_000, "limit of 131,072"),
    ],
    ids=range(9),
)
def test_a_damaged_file_names_the_cause(write, content, message):
    with pytest.raises(UserError, match=message):
        read_items(write(content))


def test_limits_are_refused_by_name(write, monkeypatch, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", picture())
    monkeypatch.setattr(storage, "MAX_BYTES", 10)
    with pytest.raises(BadImage, match="larger than the limit"):
        Archive(tmp_path / "a.zip").read("a.png")
    monkeypatch.setattr(limits, "MAX_UNPACKED_IMAGES", 10)
    with pytest.raises(UserError, match="unpacks to more"):
        Archive(tmp_path / "a.zip")
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert len(read_items(write("image,caption\n" + "a,b\n" * 2))) == 2
    with pytest.raises(UserError, match="limit of 2 rows"):
        read_items(write("image,caption\n" + "a,b\n" * 3))
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="larger than the limit"):
        read_items(write("image,caption\na,b"))


def test_a_workbook_keeps_formulas_as_text_and_imports_exactly(study, dump, write, admin_client, monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 4)
    captions = ["=1+1", "'=2", "#N/A", "007", "a\r\nb\x07 _x000D_"]
    command("import_items", "pilot", dump([SINGLE | {"caption": c, "truth": 10 / 3} for c in captions]))
    file = write(b"".join(admin_client.get("/studies/pilot/export/items.xlsx").streaming_content), "a.xlsx")
    cell = openpyxl.load_workbook(file).active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert [(item.caption, item.truth) for item in read_items(file)] == [(c, 10 / 3) for c in captions]


def test_vicr_imports_with_its_ratings_and_leaves_its_images_to_the_browser(study, shared, monkeypatch):
    monkeypatch.delattr("annotation.importing.downloads.download")
    command("import_items", "pilot", shared / "vicr" / "VICR_Sample250.csv")
    assert (Item.objects.count(), Answer.objects.count()) == (249, 1118)


def test_a_gold_answer_may_be_a_decoy(study, write):
    command("import_items", "pilot", write("id,image,caption\n1,a.png,x\n2,b.png,y"))
    file = write("annotator,task,item_a,item_b,answer,origin\np,same_image,1,2,a,gold")
    assert "Added 1" in command("import_answers", "pilot", file)


def test_a_json_list_of_captions_is_not_one_caption(study, dump):
    command("import_items", "pilot", dump([{"image": "http://localhost/a.png", "caption": ["A dog"]}]))
    assert Item.objects.get().caption == "A dog"
    several = dump([{"image": "http://localhost/a.png", "caption": ["A dog", "A pup"]}])
    command("import_references", "pilot", several)
    assert sorted(Reference.objects.values_list("text", flat=True)) == ["A dog", "A pup"]
    with pytest.raises(UserError, match="row 1: caption is a list of 2"):
        read_items(several)
    with pytest.raises(UserError, match="row 1: caption is empty"):
        read_items(dump([{"image": "a.png", "caption": float("nan")}]))


def test_a_zip_made_on_a_mac_has_its_accented_names(tmp_path):
    path = tmp_path / "mac.zip"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("cafe___.png", b"picture")
    path.write_bytes(path.read_bytes().replace(b"cafe___", "cafe\u0301s".encode()))
    assert Archive(path).read("caf\xe9s.png") == b"picture"
