import io
import json
import threading
import zipfile

import pytest
from django.core.management import CommandError
from django.db import connection
from PIL import Image as Pillow

from annotation.images import storage
from annotation.models import Answer, Image, Item, Reference, Study
from annotation.plan.designs import follow_design
from annotation.study.people import erase, set_excluded
from captionjury.backups.transactions import one_moment
from jobs.models import Job
from jobs.running import run_job
from tests.factories import Person, command, exported, make_study, picture

FORMULA = '\'=SUM(A1), "007"\n<b>NA</b> '


def files_of(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return path


def report(slug, criterion):
    return json.loads(command("report", slug, "--format", "json", "--criterion", criterion))


def test_a_bundle_imports_to_the_same_reports_and_names_nobody(db, tmp_path, write):
    secrets = {"completion_code": "C0DE77", "instructions": "Enter C0DE77 at the end."}
    study = make_study(criteria=["help", "truth"], questions_per_annotator=8, audit_share=0.3, **secrets)
    command(
        "import_items",
        "pilot",
        write("id,image,caption,rating_1,rating_2\nx,http://localhost/x.png,=1+1,2,3"),
    )
    Item.objects.filter(code="x").update(askable_number=None)
    Study.objects.update(askable=12)
    for name in ("Ada Lovelace", "Grace Hopper", "Alan Turing"):
        Person(study, name=name).work()
    study.questions.filter(pk=study.questions.filter(origin="random").first().pk).update(origin="active")
    study.annotators.filter(name="Ada Lovelace").update(participant="WORKER-91")
    set_excluded(study.annotators.get(name="Alan Turing"), True, "Failed 3 of 5 gold questions")
    Item.objects.filter(code="i0c0").update(caption=FORMULA)
    Reference.objects.create(image=study.images.first(), text="@a dog")
    assert {row["origin"] for row in exported(study)} >= {"active", "audit", "fixed"}

    command("export_bundle", "pilot", tmp_path / "b.zip")
    files = files_of(tmp_path / "b.zip")
    for secret in (b"Lovelace", b"Turing", b"WORKER-91", b"C0DE77"):
        assert not [name for name, content in files.items() if secret in content]
    assert not [name for name in files if name.startswith("images/")]
    assert b"| People | 3 | 48 |" in files["README.md"]
    assert b"TO FILL IN" in files["README.md"]

    # As a researcher would zip it again after filling in the card.
    again = zipped(tmp_path / "again.zip", {f"release/{name}": content for name, content in files.items()})
    command("import_bundle", again, "--slug", "copy")
    copy = Study.objects.get(slug="copy")
    assert (copy.state, copy.items.get(code="i0c0").caption) == ("closed", FORMULA)
    assert Reference.objects.get(image__study=copy).text == "@a dog"
    assert exported(copy) == exported(study)
    for number, criterion in enumerate(("help", "truth"), 1):
        original = report("pilot", criterion)
        assert "In the browser" in original["methods"]["text"]
        assert (
            report("copy", criterion) == original == json.loads(files[f"reports/{number}-{criterion}.json"])
        )


def test_imported_codes_and_names_in_reasons_are_replaced(db, tmp_path, write):
    study = make_study()
    rows = [
        "annotator,item_a,answer,excluded,exclusion_reason,annotator_kind,address",
        "Zoe Quill,i0c0,1,true,Zoe (zq@example.org) copied W77X in 3 of 5,person,10.1.2.3",
        "W77X,i0c0,2,false,,person,10.1.2.3",
        "judge-model,i0c0,3,false,,model,",
    ]
    command("import_answers", study.slug, write("\n".join(rows)))
    command("export_bundle", "pilot", tmp_path / "b.zip")
    files = files_of(tmp_path / "b.zip")
    people = [json.loads(line) for line in files["data/annotators.jsonl"].splitlines()]
    assert {each["id"]: each["exclusion_reason"] for each in people} == {
        "a-0001": "",
        "a-0002": "[removed] ([removed]) copied [removed] in 3 of 5",
        "a-0003-judge-model": "",
    }
    assert not [
        name for name, text in files.items() if b"Quill" in text or b"W77X" in text or b"10.1.2.3" in text
    ]
    assert b"**Model-labelled**: given by a model, not by people | 1 | 1 |" in files["README.md"]


def test_an_imported_preset_draws_no_second_design(db, tmp_path):
    study = make_study(preset="systems", sample_images=2, decoy_questions=2)
    Item.objects.filter(code__endswith="c1").update(caption="Caption 0 of any image")
    Item.objects.filter(code__endswith="c0").update(caption="Caption 0 of any image")
    follow_design(study)
    Person(study).work(limit=2)
    exif, photo = Pillow.Exif(), io.BytesIO()
    exif[0x013B] = "A Photographer"
    Pillow.open(io.BytesIO(picture(9))).save(photo, "JPEG", exif=exif)
    study.images.filter(name="photo0.png").update(digest=storage.store(photo.getvalue()))
    command("export_bundle", "pilot", tmp_path / "b.zip", "--images")
    assert not any(b"Photographer" in content for content in files_of(tmp_path / "b.zip").values())
    command("import_bundle", tmp_path / "b.zip", "--slug", "copy")
    copy = Study.objects.get(slug="copy")
    follow_design(copy)
    assert (copy.askable, copy.questions.count()) == (12, study.questions.count())
    # Two images, each with one identical pair; three answers wanted; two criteria.
    assert copy.answers.filter(annotator__kind="automatic").count() == 12
    assert report("copy", "helpfulness") == report("pilot", "helpfulness")


def test_a_bad_bundle_is_refused_and_stores_nothing(db, tmp_path, write):
    study = make_study(images=1)
    command("import_answers", study.slug, write("annotator,item_a,answer,annotator_kind\nm,i0c0,2,model"))
    command("export_bundle", "pilot", tmp_path / "b.zip", "--images")
    good = files_of(tmp_path / "b.zip")

    def edited(name, old, new):
        assert old in good[name]
        return {name: good[name].replace(old, new)}

    before = [model.objects.count() for model in (Study, Image, Item, Answer)]
    for change, message in (
        ({"../outside.txt": b"x"}, "outside its folder"),
        (edited("manifest.json", b'"format": 2', b'"format": 3'), "Upgrade"),
        ({"manifest.json": b"[1"}, "damaged"),
        ({"data/answers.jsonl": b""}, "does not have the 1 rows"),
        (edited("data/answers.jsonl", b'"value":2.0', b'"value":9'), "row 1: the rating 9 is outside"),
        (edited("data/questions.jsonl", b"i0c0", b"nope"), "there is no item 'nope'"),
        (edited("data/items.jsonl", b"i0c1", b"i0c0"), "row 2: it repeats row 1"),
        (edited("data/items.jsonl", b"maker0", b"\\u0000"), "NUL"),
        (edited("data/images.jsonl", b'"url":""', b'"url":"file:x"'), "row 1, url"),
        ({"images/000001.jpg": b"text"}, "images/000001.jpg is"),
    ):
        with pytest.raises(CommandError, match=message):
            command("import_bundle", zipped(tmp_path / "bad.zip", good | change), "--slug", "copy")
    with pytest.raises(CommandError, match="exists already"):
        command("import_bundle", tmp_path / "b.zip")
    with pytest.raises(CommandError, match="not one"):
        command("import_bundle", write("a,b"))
    assert [model.objects.count() for model in (Study, Image, Item, Answer)] == before


def test_a_bundle_without_reports_has_the_same_tables(db, tmp_path, monkeypatch):
    study = make_study(criteria=["help"], questions_per_annotator=4)
    Person(study).work()
    monkeypatch.setattr("annotation.importing.bulk.Pace.MOST_ROWS", 1)
    command("export_bundle", "pilot", tmp_path / "bare.zip", "--no-reports")
    command("export_bundle", "pilot", tmp_path / "full.zip")
    bare, full = files_of(tmp_path / "bare.zip"), files_of(tmp_path / "full.zip")
    differing = {name for name in full if full[name] != bare.get(name)}
    assert differing == {"manifest.json", "README.md", "reports/1-help.html", "reports/1-help.json"}
    assert b"| People | 1 | 4 |" in bare["README.md"] and b"has no reports" in bare["README.md"]
    command("import_bundle", tmp_path / "bare.zip", "--slug", "copy")
    copy = Study.objects.get(slug="copy")
    assert exported(copy) == exported(study)
    assert (copy.taken, copy.annotators.get().answered) == (4, 4)
    tickets = ("position", "left_item__code", "question__item_a__code", "question__taken", "dealt_at")
    assert {*copy.tickets.values_list(*tickets)} == {*study.tickets.values_list(*tickets)}


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_LINE", "MAX_UNPACKED"])
def test_a_bundle_that_could_not_be_read_back_is_not_written(db, tmp_path, monkeypatch, limit):
    make_study(images=2)
    monkeypatch.setattr(f"captionjury.bundles.limits.{limit}", 5)
    with pytest.raises(CommandError, match="than the limit"):
        command("export_bundle", "pilot", tmp_path / "b.zip")
    assert not (tmp_path / "b.zip").exists()


def test_a_bundle_with_the_most_rows_that_are_written_is_read_back(db, tmp_path, monkeypatch):
    Person(make_study(images=2)).work(3)
    command("export_bundle", "pilot", tmp_path / "a.zip", "--no-reports")
    with zipfile.ZipFile(tmp_path / "a.zip") as bundle:
        rows = sum(bundle.read(name).count(b"\n") for name in bundle.namelist() if name.startswith("data/"))
    monkeypatch.setattr("captionjury.bundles.limits.MAX_ROWS", rows - 1)
    with pytest.raises(CommandError, match="rows"):
        command("export_bundle", "pilot", tmp_path / "b.zip", "--no-reports")
    monkeypatch.setattr("captionjury.bundles.limits.MAX_ROWS", rows)
    command("export_bundle", "pilot", tmp_path / "b.zip", "--no-reports")
    command("import_bundle", tmp_path / "b.zip", "--slug", "copy")
    assert Study.objects.get(slug="copy").answers.count() == 3


def test_a_snapshot_neither_sees_nor_delays_a_writer(transactional_db):
    make_study(images=0)

    def rename():
        Study.objects.update(title="later")
        connection.close()

    with one_moment():
        assert Study.objects.get().title == "pilot"
        (writer := threading.Thread(target=rename)).start()
        writer.join(10)
        assert (writer.is_alive(), Study.objects.get().title) == (False, "pilot")
    assert Study.objects.get().title == "later"


def test_the_pages_pass_a_bundle_on_and_erasure_deletes_it(db, admin_client, admin_user):
    study = make_study(images=1)
    Person(study)
    admin_client.post("/studies/pilot/bundle/", {})
    run_job((job := Job.objects.get()).pk)
    bundle = io.BytesIO(admin_client.get(f"/jobs/{job.pk}/file").getvalue())
    bundle.name = "bundle.zip"
    assert b"exists already" in admin_client.post("/import-bundle/", {"file": bundle}).content
    bundle.seek(0)
    admin_client.post("/import-bundle/", {"file": bundle, "slug": "copy"})
    run_job(Job.objects.get(kind="import_bundle").pk)
    assert Study.objects.get(slug="copy").members.get(role="owner").user == admin_user
    erase(study.annotators.get())
    assert admin_client.get(f"/jobs/{job.pk}/file").status_code == 404
