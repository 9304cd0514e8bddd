"""Unicode is always read rightly. Any other encoding is either named by the user or guessed aloud."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotation.files.items import Reading, read_items
from annotation.files.texts import TextEncoding
from annotation.models import Item
from annotation.study.tokens import issue_token
from jobs.errors import UserError
from jobs.models import Job
from jobs.running import run_job
from tests.factories import make_study

CZECH = "Pes běží po louce s míčem"
TABLE = f"image,caption\nhttp://a.test/a.jpg,{CZECH}\n".encode("cp1250")
PAGE = "/studies/pilot/upload/"


def last_caption(file, name=""):
    notices = []
    items = read_items(file, reading=Reading(encoding=TextEncoding(name, notices.append)))
    return items[-1].caption, notices


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("caption", ["é", "Ã© ¤¤¤ 🐕🐕", "犬"])
def test_unicode_is_read_in_silence_however_late_it_leaves_ascii(write, encoding, caption):
    text = "image,caption\n" + f"a.jpg,{'a dog ' * 500}\n" * 50 + f"b.jpg,{caption}"
    assert last_caption(write(text.encode(encoding))) == (caption, [])


def test_a_byte_order_mark_is_obeyed(write, monkeypatch):
    monkeypatch.setattr("annotation.files.texts._BLOCK_BYTES", 44)
    assert last_caption(write("image,caption\na.jpg,🐕🐕".encode("utf-16"))) == ("🐕🐕", [])
    with pytest.raises(UserError, match="line 2"):
        last_caption(write("image,caption\n".encode("utf-8-sig") + "a.jpg,A café".encode("cp1252")))


def test_a_character_may_straddle_two_blocks(write, monkeypatch):
    monkeypatch.setattr("annotation.files.texts._BLOCK_BYTES", 20)
    assert last_caption(write("image,caption\na.jpg,犬犬犬犬犬犬犬犬".encode()))[0] == "犬" * 8


@pytest.mark.parametrize(
    ("encoding", "caption"),
    [
        ("cp1252", "A café"),
        ("cp1252", "It’s a dog"),
        ("cp1252", "São João"),
        ("cp1252", "Café déjà vu"),
        ("cp1251", "Собака бежит по лугу с мячом"),
        ("cp932", "犬がボールを持って草原を走っています"),
    ],
)
def test_a_guess_is_told(write, encoding, caption):
    text = "image,caption\n" + f"a.jpg,{'a dog ' * 500}\n" * 50 + f"b.jpg,{caption}\r\n\x1a"
    found, [notice] = last_caption(write(text.encode(encoding)))
    assert (found, encoding in notice, "--encoding" in notice) == (caption, True, True)


@pytest.mark.parametrize(
    ("name", "message"),
    [("utf-8", "line 2"), ("utf-16", "line 1"), ("klingon", "no encoding"), ("base64", "no encoding")],
)
def test_a_wrong_name_points_to_the_flag(write, name, message):
    with pytest.raises(UserError, match=f"{message}.*--encoding"):
        last_caption(write(TABLE), name)


def test_commands_take_the_flag_and_tell_a_guess(db, write):
    make_study(images=0)
    call_command("import_items", "pilot", write(TABLE), "--encoding", "cp1250", stdout=io.StringIO())
    assert Item.objects.get().caption == CZECH
    answers, told = write("annotator,item_a,answer\nZoë,x,3".encode("cp1252")), io.StringIO()
    call_command("import_answers", "pilot", answers, stdout=io.StringIO(), stderr=told)
    assert "guessed: cp1252" in told.getvalue()
    for *start, file in (
        ("analyze", answers),
        *((f"import_{what}", "pilot", answers) for what in ("items", "answers", "questions", "references")),
    ):
        with pytest.raises(CommandError, match="not in the encoding ascii"):
            call_command(*start, file, "--encoding", "ascii")


def test_the_page_tells_its_guess_and_takes_a_correction(db, admin_client):
    make_study(images=0)
    sent = {"what": "items", "check": "True"}
    unknown = admin_client.post(PAGE, sent | {"file": SimpleUploadedFile("a.csv", TABLE), "encoding": "x"})
    assert "no encoding called" in unknown.text
    page = admin_client.post(PAGE, sent | {"file": SimpleUploadedFile("a.csv", TABLE)})
    assert page.text.count("its encoding was guessed") == 1
    form = {"held": page.context["signed"], "role_0": "image", "role_1": "caption", "encoding": "cp1250"}
    assert CZECH in admin_client.post(PAGE, form | {"step": "check"}).text
    admin_client.post(PAGE, form | {"step": "import"})
    run_job(Job.objects.get().pk)
    assert Item.objects.get().caption == CZECH


def test_the_api_takes_an_encoding_and_its_job_tells_a_guess(db, client, admin_user):
    make_study(images=0)
    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}

    def send(**fields):
        fields["file"] = SimpleUploadedFile("a.csv", TABLE)
        return client.post("/api/v1/studies/pilot/imports", fields, headers=headers)

    def message(reply):
        run_job(reply.json()["id"])
        return client.get(reply["Location"], headers=headers).json()["message"]

    assert send(encoding="x").status_code == 400
    assert "guessed" not in message(send(encoding="cp1250"))
    assert Item.objects.get().caption == CZECH
    assert "its encoding was guessed" in message(send())
