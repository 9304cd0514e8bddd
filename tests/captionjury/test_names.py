"""Names planted wherever they can get in, and then every page, download and API route in every role."""

import io
import re
import zipfile
from itertools import product

import pytest
from django.test import Client
from django.urls import reverse

from analysis import stored
from analysis.report.formats import FORMATS
from annotation.files import writing
from annotation.models import Annotator, Item, Membership
from annotation.study.tokens import issue_token
from captionjury.exports import TABLES
from jobs.models import Job
from jobs.running import run_job
from tests.analysis.cases import judged_study
from tests.captionjury.test_roles import CALLS, routes
from tests.factories import Person, command, true_answer

#: Imported codes, also in reasons; a typed name; a platform's id; an imported column; and two that only text holds.
PLANTED = {"Oakley", "Birch", "Cedar", "Dogwood", "worker-elm", "Firtree", "Ginkgo", "Hazel"}
VARIANTS = {
    "export": [*product(TABLES, writing.FORMATS)],
    "report": [("", name) for name in FORMATS],
    "examples": [("", "svg")],
}


@pytest.fixture
def study(db, write):
    study = judged_study(write, tasks=["rating"], reasons="optional", id_parameter="id")
    rows = "".join(f"Ann Oakley,rating,i{n % 6}c{n // 6},{n % 4 + 1},Firtree,0.2\n" for n in range(12))
    command(
        "import_answers", "pilot", write(f"annotator,task,item_a,answer,note,seconds\n{rows}", "Oakley.csv")
    )
    # The judge comparison sets a model beside each person in turn.
    rows = "".join(f"judge:m,model,rating,i{n % 6}c{n // 6},{n % 3 + 1}\n" for n in range(12))
    command("import_answers", "pilot", write(f"annotator,annotator_kind,task,item_a,answer\n{rows}"))
    person = Person(study, name="Di Dogwood", participant="worker-elm")
    person.next(true_answer(person.question(), reason="Dogwood here, worker-elm"))
    person.next({"ticket": person.question()["ticket"], "problem": "Write to Gus Ginkgo"})
    command("exclude", "pilot", "Cy Cedar", "--reason", "Hal Hazel answered for them")
    return study


def reader(study, users, role):
    user = users.objects.create_user(role, is_staff=role == "staff")
    if role in Membership.Role.values:
        Membership.objects.create(study=study, user=user, role=role)
    client = Client(headers={"Authorization": f"Bearer {issue_token(user, 'walk')}"})
    client.force_login(user)
    return client


def addresses(study, only=""):
    values = {"slug": "pilot", "name": "participants.csv", "code": study.invitations.get().code}
    values |= {"job_id": Job.objects.values_list("pk", flat=True).last() or 1}
    for name in (name for _, method, name in CALLS if method == "GET" and only in name):
        row = Item.objects.first() if "item" in name else Annotator.objects.get(code="Cy Cedar")
        variants = next((each for word, each in VARIANTS.items() if word in name), [("", "csv")])
        given = (values | {"table": table, "file_format": kind, "number": row.pk} for table, kind in variants)
        found = (
            reverse(name, kwargs={key: each.get(key, 1) for key in routes().get(name, ())}) for each in given
        )
        yield from dict.fromkeys(found)


def names_in(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return {name for name in PLANTED if re.search(name.encode(), content, re.IGNORECASE)}


def leaks(client, paths):
    return {path: names for path in paths if (names := names_in(client.get(path)))}


@pytest.mark.one_database("test_roles.py walks the same routes on both")
def test_only_those_who_may_edit_a_study_see_any_name(study, django_user_model):
    # The report's other formats are slow to write, and the test below reads them all from one computation.
    paths = [path for path in addresses(study) if "report." not in path or path.endswith(".json")]
    outsiders = [Client(), *(reader(study, django_user_model, role) for role in ("account", "staff"))]
    viewer = reader(study, django_user_model, "viewer")
    assert [leaks(client, paths) for client in (*outsiders, viewer)] == [{}] * 4
    assert len(viewer.get("/studies/pilot/people/?q=oakley").context["page"]) == 0
    assert viewer.get("/api/v1/studies/pilot/examples?search=birch").json()["count"] == 0
    pages = [viewer.get(f"/studies/pilot/reasons/?q={text}").context["page"] for text in ("birc", "agrees")]
    assert [*map(len, pages)] == [0, 1]
    # That the walk can find them.
    for role in ("researcher", "owner"):
        seen = leaks(reader(study, django_user_model, role), [x for x in paths if "report" not in x])
        assert set().union(*seen.values()) == PLANTED


@pytest.mark.one_database("other tests store reports on both")
def test_a_viewers_stored_report_has_no_names_and_the_same_figures(study, django_user_model, monkeypatch):
    monkeypatch.setattr(stored, "SHORT", 0)
    owner, viewer = (reader(study, django_user_model, role) for role in ("owner", "viewer"))
    path = "/studies/pilot/report.json"
    for client in (owner, viewer):
        assert client.get(path).status_code == 202
        run_job(Job.objects.get(kind="report", state="queued").pk)
    paths = [each for part in ("report", "job", "judge") for each in addresses(study, part)]
    assert leaks(viewer, [*paths, "/studies/pilot/"]) == {}
    assert {"Oakley", "Hazel"} <= names_in(owner.get(path))
    named, unnamed = (client.get(path).json()["tasks"]["same_image"] for client in (owner, viewer))
    assert named["krippendorff_alpha"] == unnamed["krippendorff_alpha"]
