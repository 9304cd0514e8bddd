"""Every route, as each role, an annotator and a stranger."""

from copy import deepcopy

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from annotation.models import Annotator, Membership, Token
from annotation.study.tokens import issue_token
from jobs.models import Job
from tests.factories import Person, command, make_study
from tests.learning.experiments import experiment, finished_experiment

RANKS = ["stranger", "annotator", "account", "viewer", "researcher", "owner", "admin"]
# The least that a caller must be. The job and the token that these routes name are the owner's.
NEEDS = {
    "stranger": """GET login, POST logout, GET join, GET image, POST api-join, POST api-leave,
        GET api-schema, GET api-docs""",
    "annotator": "POST api-next",
    "account": """GET studies, GET new-study, POST new-study, GET tokens, POST tokens, GET import-bundle, POST
        import-bundle, GET api-studies, POST api-studies, GET api-jobs,
        GET jobs, GET password, POST password, GET new-study-from-file, POST new-study-from-file,
        POST api-import-bundle""",
    "viewer": """GET study, GET preview, GET export, GET report, GET report-file, GET people, GET simulate,
        GET models, GET model-file, GET experiments, GET api-study, GET api-status, GET api-export, GET api-report,
        GET api-models, GET api-model-file, GET metrics, GET metrics-items, GET metrics-figures, GET judge,
        GET tuning, GET adapter-file, GET errors, GET reasons, GET examples, GET examples-figure, GET problems,
        GET api-examples, GET api-examples-figure, GET api-people, GET api-problems, GET progress, GET downloads,
        GET api-runs, GET api-run""",
    "researcher": """GET imports, GET undo-import, POST undo-import, GET items, GET item, POST item, GET api-import,
        GET api-undo-import, POST api-undo-import, GET api-items, POST api-correct-item, POST api-withdraw-item,
        GET upload, POST upload, POST set-state, GET settings, POST settings, GET settings-file,
        GET pay, POST pay, GET wave-file, GET api-pay, GET api-pay-file, GET api-waves, POST api-waves, POST api-wave,
        GET prolific, GET api-prolific,
        POST decide-on-people, POST api-exclusions, GET api-person,
        GET person, POST person, GET pay-file, POST simulate, POST models, POST score, POST use-model,
        POST experiments, GET bundle, POST bundle, PATCH api-study, POST api-import, POST api-models,
        POST api-simulate, POST api-experiment,
        POST api-score, POST api-bundle, POST metrics, POST judge, POST tuning, POST cancel-tuning,
        POST resume-tuning, POST compare-tuned,
        GET copy-study, POST copy-study, GET close-study, GET archive-study,
        POST archive-study, POST load-settings, POST api-copy-study, GET api-settings-file, GET api-invitations""",
    "owner": """POST new-invitation, POST revoke-invitation, POST set-member, POST erase, POST revoke-token, GET
        job, GET job-file, POST cancel-job, GET api-job, GET api-job-file, POST api-cancel-job,
        GET revoke-invitation, GET delete-study, POST delete-study, DELETE api-study, POST api-invitations,
        GET api-revoke, POST api-revoke""",
    "admin": "POST jobs, GET server, GET admin:index, POST prolific-action, POST api-prolific-action",
}
CALLS = [(rank, *call.split()) for rank, calls in NEEDS.items() for call in calls.split(",")]
# Being more than these is no help.
ONLY = {"api-next": "annotator", "revoke-token": "owner"}


def routes():
    return {
        name: found[0][0][1] for name, found in get_resolver().reverse_dict.items() if isinstance(name, str)
    }


def test_the_walk_leaves_out_no_route():
    assert {name for _, _, name in CALLS} == {*routes(), "admin:index"} - {"api-unknown"}


@pytest.fixture
def world(db, django_user_model, write):
    study = make_study()
    person = Person(study, name="Typed-name")
    image = person.work(2)[0]["sides"][0]["image"]
    command("train", "pilot")
    command("pay", "pilot", "--record", "reward", write(Annotator.objects.get().code))
    callers = {"stranger": (None, ""), "annotator": (None, person.token)}
    for rank in RANKS[2:]:
        user = django_user_model.objects.create_user(
            rank, is_staff=rank == "admin", is_superuser=rank == "admin"
        )
        if rank in Membership.Role.values:
            Membership.objects.create(study=study, user=user, role=rank)
        callers[rank] = (user, issue_token(user, "walk"))
    made = {"file": default_storage.save("results/walk", ContentFile(b"x")), "file_name": "x"}
    Job.objects.update(created_by=callers["owner"][0], result=made)
    invitation = study.invitations.get()
    values = {"slug": "pilot", "table": "answers", "code": invitation.code, "signed": image.split("/")[-1]}
    values |= {
        "job_id": Job.objects.get().pk,
        "token_id": Token.objects.get(user__username="owner").pk,
        "name": "participants.csv",
        "action": "approve",
    }
    numbers = {
        "person": Annotator.objects.get().pk,
        "api-person": Annotator.objects.get().pk,
        "erase": Annotator.objects.get().pk,
        "revoke-invitation": invitation.pk,
        "api-revoke": invitation.pk,
        "item": study.items.first().pk,
    }
    command(
        "metrics",
        "pilot",
        "--references",
        write("image,reference\nphoto0.png,A caption\nphoto1.png,An image"),
    )
    options = {"method": "dico", "reward": "cider"}
    tuned = {"arguments": {"options": options}, "result": made, "state": Job.State.DONE}
    tuning = Job.objects.create(kind="tune", queue="train", subject=study.subject, **tuned)
    numbers |= dict.fromkeys(("adapter-file", "cancel-tuning", "resume-tuning", "compare-tuned"), tuning.pk)
    numbers["api-run"] = finished_experiment(study, experiment(0.6)).pk

    def address(name):
        given = values | {
            "number": numbers.get(name, 1),
            "file_format": "json" if "report" in name else "svg" if "examples" in name else "csv",
        }
        return reverse(name, kwargs={key: given[key] for key in routes().get(name, ())})

    return callers, address


def test_each_route_admits_those_it_should_and_nobody_else(world):
    callers, address = world
    wrong = []
    for rank, (user, token) in callers.items():
        client = Client(headers={"Authorization": f"Bearer {token}"})
        if user:
            client.force_login(user)
        logged_in = client.cookies
        for needed, method, name in CALLS:
            with transaction.atomic():
                client.cookies = deepcopy(logged_in)
                body = (
                    {"data": "{}", "content_type": "application/json"}
                    if name.startswith("api")
                    else {"data": {"study": "pilot"}}
                )
                response = getattr(client, method.lower())(address(name), **({} if method == "GET" else body))
                content = response.getvalue()
                transaction.set_rollback(True)
            refused = response.status_code in (401, 403, 404) or "login/?next" in response.get("Location", "")
            allowed = rank == ONLY[name] if name in ONLY else RANKS.index(rank) >= RANKS.index(needed)
            sees_names = b"Typed-name" in content and RANKS.index(rank) < RANKS.index("researcher")
            if refused == allowed or sees_names or response.status_code in (405, 500):
                wrong.append((rank, method, name, response.status_code))
    assert wrong == []


def test_an_owner_sets_roles_and_revokes_a_link_but_a_study_keeps_an_owner(world, client):
    callers, address = world
    client.force_login(callers["owner"][0])
    for username, role in (("account", "viewer"), ("viewer", ""), ("owner", "viewer"), ("nobody", "owner")):
        client.post(address("set-member"), {"username": username, "role": role})
    roles = dict(Membership.objects.values_list("user__username", "role"))
    assert roles == {"account": "viewer", "researcher": "researcher", "owner": "owner"}
    client.post(address("revoke-invitation"))
    body = {"invite": address("join").split("/")[-1], "consent": True}
    assert client.post("/api/v1/join", body, "application/json").status_code == 404
