import pytest
from django.utils import timezone

from annotation.models import Annotator, Study
from tests.factories import Person, exported, make_study


def join(client, study, **body):
    body = {"invite": study.invitations.get().code, "consent": True, **body}
    return client.post("/api/v1/join", body, "application/json")


@pytest.mark.parametrize(
    ("body", "status"), [({"consent": False}, 400), ({"invite": "nope"}, 404), ({"name": "x" * 201}, 400)]
)
def test_a_refused_join_stores_nobody(db, client, body, status):
    assert join(client, make_study(), **body).status_code == status
    assert not Annotator.objects.exists()


def test_withdrawn_invitation_and_closed_study_admit_nobody(db, client):
    study = make_study()
    Study.objects.update(state="closed")
    assert join(client, study).status_code == 403
    study.invitations.update(revoked_at=timezone.now())
    assert join(client, study).status_code == 404
    assert "has been withdrawn" in client.get(study.invitations.get().get_absolute_url()).text
    assert client.get("/join/nope").status_code == 404


def test_export_has_a_pseudonym_and_marks_simulation(db):
    study = make_study()
    Person(study, name="typed-name", simulated=True).work(1)
    [row] = exported(study)
    assert "typed-name" not in str(row)
    assert row["annotator_kind"] == "simulated"


def test_next_needs_a_known_token(db, client):
    assert client.post("/api/v1/next", {}, "application/json").status_code == 401
    assert (
        client.post("/api/v1/next", {}, "application/json", headers={"Authorization": "Bearer x"}).status_code
        == 401
    )


def test_instructions_are_markdown_without_html(db, client):
    study = make_study(instructions="**Look** <script>alert(1)</script> [x](javascript:alert(1))")
    page = client.get(study.invitations.get().get_absolute_url()).text
    assert "<strong>Look</strong>" in page
    assert "<script>alert" not in page
    assert 'href="javascript' not in page
