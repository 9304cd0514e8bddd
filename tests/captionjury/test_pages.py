import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Item, Membership, Question, Study, Ticket
from jobs.models import Job
from jobs.running import run_job
from tests.factories import Person, command, make_study, picture

READING = ["", "preview/", "report/", "report.json", "export/answers.csv", "export/scores.jsonl"]


@pytest.fixture
def researcher(db, client, django_user_model):
    user = django_user_model.objects.create_user("researcher")
    client.force_login(user)
    return user


def upload(client, table):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("a.png", picture())
    files = {
        "file": SimpleUploadedFile("mine.csv", table),
        "images": SimpleUploadedFile("a.zip", archive.getvalue()),
    }
    page = client.post("/studies/pilot/upload/", {"what": "items", **files}).url
    assert "No worker is serving" in client.get(page).text
    run_job(Job.objects.latest("pk").pk)
    return client.get(page).text


def test_an_upload_is_imported_or_refused_by_a_job(researcher, client):
    make_study(images=0, owner=researcher)
    assert "mine.csv, row 3: the image b.png is not in the zip" in upload(
        client, b"image,caption\na.png,x\nb.png,y"
    )
    assert "Added 1 items" in upload(client, b"image,caption\na.png,x")


def test_a_preview_stores_nothing(researcher, client):
    make_study(owner=researcher)
    assert "of image" in client.get("/studies/pilot/preview/").text
    assert not Question.objects.exists()
    assert not Ticket.objects.exists()


def test_the_dashboard_counts_answers_and_keeps_captions_as_text(researcher, client):
    study = make_study(owner=researcher, tasks=["rating"], audit_share=0)
    Person(study, name="<i>name</i>").work(7)
    Item.objects.update(caption="<script>x</script>")
    command("export", "pilot", "scores")
    page = client.get("/studies/pilot/")
    [task] = page.context["progress"].tasks
    assert (task.answers, task.annotators, task.median_seconds) == (7, 1, 2.0)
    assert "&lt;script&gt;x" in page.text
    assert "<i>name" not in page.text


@pytest.mark.parametrize("path", READING)
def test_only_members_see_a_study(researcher, client, path):
    study, url = make_study(), f"/studies/pilot/{path}"
    assert client.get(url).status_code == 404
    Membership.objects.create(study=study, user=researcher, role="viewer")
    response = client.get(url)
    assert response.status_code == 200
    response.getvalue()
    client.logout()
    assert client.get(url).url.startswith("/login/")


def test_a_viewer_changes_nothing_and_only_admins_retrain(researcher, client):
    Membership.objects.create(study=make_study(), user=researcher, role="viewer")
    assert client.post("/studies/pilot/state", {"state": "closed"}).status_code == 404
    assert client.get("/studies/pilot/upload/").status_code == 404
    assert client.post("/jobs/", {"study": "pilot"}).status_code == 403
    assert Study.objects.get().state == "open"


def test_an_admin_launches_follows_and_cancels_retraining(db, admin_client):
    Person(make_study()).work(20)
    first = admin_client.post("/jobs/", {"study": "pilot"}).url
    assert admin_client.post("/jobs/", {"study": "pilot"}).url == first
    admin_client.post(f"{first}cancel")
    assert "Cancelled before it began" in admin_client.get(first).text
    second = admin_client.post("/jobs/", {"study": "pilot"}).url
    run_job(Job.objects.latest("pk").pk)
    assert "Device: cpu" in admin_client.get(second).text
    assert "pilot model 1" in admin_client.get("/jobs/").text
