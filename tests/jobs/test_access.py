"""Who may see, download and cancel a job. Pages and the API must agree."""

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from annotation.models import Membership
from annotation.study.members import set_role
from annotation.study.tokens import issue_token
from jobs.models import Job
from tests.factories import make_study

ROLES = {
    "owner": "owner",
    "starter": "researcher",
    "researcher": "researcher",
    "viewer": "viewer",
    "demoted": "viewer",
    "removed": "",
    "outsider": "",
    "staff": "",
    "superuser": "",
}
ALL = {"status", "content", "cancel"}
READS = {"status", "content"}
OVERSEES = {"status", "cancel"}


@pytest.fixture
def study(db):
    study = make_study(images=0)
    for name, role in ROLES.items():
        user = User.objects.create(
            username=name, is_staff=name in ("staff", "superuser"), is_superuser=name == "superuser"
        )
        if role:
            Membership.objects.create(study=study, user=user, role=role)
    return study


def make_job(kind, subject, starter):
    result = {"file": default_storage.save("results/job", ContentFile(b"Grace")), "file_name": "Grace.zip"}
    return Job.objects.create(
        kind=kind,
        queue="general",
        title="The title",
        subject=subject,
        created_by=User.objects.filter(username=starter).first(),
        message="Grace",
        log="Grace",
        result=result,
    )


def rights(name, job):
    """Try every route to the job as this user."""
    user = User.objects.get(username=name)
    client = Client(headers={"Authorization": f"Bearer {issue_token(user, 'test')}"})
    client.force_login(user)
    row, page, api = Job.objects.filter(pk=job.pk), f"/jobs/{job.pk}/", f"/api/v1/jobs/{job.pk}"

    def cancels(address):
        row.update(state="queued", message="Grace")
        client.post(address)
        return row.get().state == "cancelled"

    row.update(state="done", message="Grace")
    shown = [client.get(address).getvalue() for address in (page, api, "/api/v1/jobs")]
    files = [client.get(address).getvalue() for address in (f"{page}file", f"{api}/file")]
    if user.is_staff:
        shown.append(client.get("/jobs/").getvalue())
    row.update(state="queued")
    offers_cancel = f"{page}cancel" in client.get(page).text
    outcomes = {
        "status": {b"The title" in body for body in shown},
        "content": {b"Grace" in body for body in shown + files},
        "cancel": {offers_cancel, cancels(f"{page}cancel"), cancels(f"{api}/cancel")},
    }
    assert [right for right, found in outcomes.items() if len(found) > 1] == [], f"routes disagree on {name}"
    return {right for right, found in outcomes.items() if found == {True}}


def everyones_rights(job):
    return {name: found for name in ROLES if (found := rights(name, job))}


def test_a_bundles_job_is_for_its_starter_and_the_studys_owners(study):
    job = make_job("export_bundle", study.subject, "starter")
    assert everyones_rights(job) == {"owner": ALL, "starter": ALL, "staff": OVERSEES, "superuser": ALL}


def test_a_reports_job_is_for_every_member(study):
    job = make_job("report", study.subject, "")
    members = dict.fromkeys(("starter", "researcher", "viewer", "demoted"), READS)
    assert everyones_rights(job) == members | {"owner": ALL, "staff": OVERSEES, "superuser": ALL}


def test_a_job_of_no_study_is_for_its_starter(study):
    job = make_job("import_bundle", "", "outsider")
    assert everyones_rights(job) == {"outsider": ALL, "staff": OVERSEES, "superuser": ALL}


@pytest.mark.parametrize("name", ["demoted", "removed"])
def test_a_starter_who_may_no_longer_edit_loses_the_job(study, name):
    set_role(study, name, "researcher")
    job = make_job("export_bundle", study.subject, name)
    assert rights(name, job) == ALL
    if ROLES[name]:
        set_role(study, name, ROLES[name])
    else:
        study.members.filter(user__username=name).delete()  # as the admin site does
    assert rights(name, job) == set()
