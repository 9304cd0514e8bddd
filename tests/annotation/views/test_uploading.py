import json
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.importing import pending
from annotation.models import Answer, Item
from jobs.models import Job
from jobs.running import run_job
from tests.factories import make_study

PAGE = "/studies/pilot/upload/"
TABLE = "Photo,ours,theirs,truth\nhttp://a.test/1.jpg,<b>cat</b>,dog,unsure"
CHOSEN = {"role_0": "image", "system_1": "on", "system_2": "on", "role_3": ""}


@pytest.fixture
def begin(db, admin_client, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    make_study(images=0)

    def begin(content, what="items"):
        file = SimpleUploadedFile("mine.csv", content.encode())
        return admin_client.post(PAGE, {"what": what, "file": file, "check": "True"})

    return begin


def kept():
    return default_storage.listdir(pending.FOLDER)[1]


def test_columns_are_corrected_before_anything_is_stored(begin, admin_client):
    page = begin(TABLE)
    assert "&lt;b&gt;cat" in page.text
    assert "no 'image' or 'caption' column" in page.context["problem"]
    form = {"held": page.context["signed"], "step": "import"}
    assert "cannot both be" in admin_client.post(PAGE, form | {"role_0": "image", "role_1": "image"}).text
    checked = admin_client.post(PAGE, form | CHOSEN | {"step": "check"})
    assert checked.context["sample"].rows[1] == ["http://a.test/1.jpg", "dog", "theirs"]
    assert not Job.objects.exists()
    assert admin_client.post(PAGE, form | CHOSEN).url == admin_client.post(PAGE, form | CHOSEN).url
    run_job(Job.objects.get().pk)
    assert [*Item.objects.order_by("pk").values_list("system", "truth")] == [("ours", None), ("theirs", None)]
    assert kept() == []
    assert "Choose the file again" in admin_client.post(PAGE, form, follow=True).text


def test_the_page_asks_what_a_choice_means(begin, admin_client):
    result = {"type": "choices", "value": {"choices": ["Good"]}}
    page = begin(json.dumps([{"data": {"text": "x"}, "annotations": [{"result": [result]}]}]), "answers")
    assert "What the choice “Good” means" in page.text
    admin_client.post(
        PAGE, {"held": page.context["signed"], "step": "import", "role_0": "caption", "choice:Good": "4"}
    )
    run_job(Job.objects.get().pk)
    assert Answer.objects.get().value == 4


def test_unreadable_discarded_and_abandoned_uploads_are_removed(begin, admin_client, monkeypatch):
    assert "has a header but no rows" in begin("image,caption").text
    admin_client.post(PAGE, {"held": begin(TABLE).context["signed"], "step": "discard"})
    assert kept() == []
    begin(TABLE)
    admin_client.post(PAGE, {"held": begin(TABLE).context["signed"], "step": "import", **CHOSEN})
    monkeypatch.setattr(pending, "KEPT_FOR", timedelta(seconds=-5))
    pending.sweep()
    assert [f"held/{name}" for name in kept()] == [Job.objects.get().arguments["table"]]
