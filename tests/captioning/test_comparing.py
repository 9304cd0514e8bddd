"""From a finished run to a study of tuned against untuned captions."""

import json
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db.models import F

from annotation.images.storage import content_hash
from annotation.models import Batch, Membership, Study
from annotation.plan.presets import PRESETS
from annotation.plan.settings import INSTRUCTIONS
from captioning.tuning.comparison_study import comparison_config
from captioning.tuning.runs import split_path
from jobs.models import Job
from jobs.running import run_job
from tests.captioning import test_tuning
from tests.factories import Person, command, make_study, picture

study, tiny = test_tuning.study, test_tuning.tiny
one_database = pytest.mark.one_database("the other tests here make a study from a run on both")


@pytest.fixture
def run(study, tiny, monkeypatch):
    """A finished run, whose `seen` has every image that it stepped on or was checked on."""
    from captioning.core.captioner import Captioner
    from captioning.core.tuner import Tuner
    from captioning.tuning.running import Tuning

    step, measure, text, seen = Tuner.step, Tuning._measure, Captioner.text, set()
    monkeypatch.setattr(Captioner, "text", lambda self, tokens: text(self, tokens) or "sand")

    def noting(self, images, doing):
        seen.update(images if doing.startswith("Checking") else ())
        return measure(self, images, doing)

    monkeypatch.setattr(Tuner, "step", lambda self, images: (seen.update(images), step(self, images))[1])
    monkeypatch.setattr(Tuning, "_measure", noting)
    result = test_tuning.tune(tiny, steps=4, every=4, k=7, rate=0.05, heldout=3, training=2)
    assert result["kept"] and len(seen) == 3
    job = Job.objects.get(pk=result["run"])
    job.seen = seen
    return job


def compare(new, *flags):
    return json.loads(command("compare_tuned", "pilot", new, "--format", "json", *flags))


def digests(slug):
    return set(Study.objects.get(slug=slug).images.values_list("digest", flat=True))


def add_image(write, tmp_path, number):
    write(picture(number), f"late{number}.png")
    table = write(f"image,caption\nlate{number}.png,late\n", f"late{number}.csv")
    command("import_items", "pilot", table, "--images", tmp_path)


@one_database
def test_study_has_the_runs_own_captions_of_images_it_never_saw(study, run, tmp_path, django_user_model):
    django_user_model.objects.create_user("ada")
    made = compare("board", "--owner", "ada")
    board, tuned = Study.objects.get(slug="board"), f"tiny+dico-{run.pk}"
    expected = {
        (study.images.get(pk=each["image"]).digest, system, each[when])
        for each in run.result["examples"]
        for system, when in (("tiny", "before"), (tuned, "after"))
    }
    assert set(board.items.values_list("image__digest", "system", "caption")) == expected
    assert [*board.members.values_list("user__username", "role")] == [("ada", "owner")]
    assert (board.plan.preset, made["systems"], made["images"]) == ("leaderboard", ["tiny", tuned], 3)
    assert "model-written" in board.plan.credit and "too few for a verdict" in made["message"]
    assert board.items.first().extra == [["caption_source", "model-written"]]
    assert made["link"].endswith(board.invitations.get().code)
    assert Person(board).question()["task"] == "same_image"

    compare("more", "--images", "unseen")
    assert digests("more") == digests("pilot") - run.seen
    compare("most", "--images", "unseen", "--most", 4)
    assert digests("board") < digests("most") and len(digests("most")) == 4

    (folder := tmp_path / "photos").mkdir()
    for number in range(12):
        (folder / f"{number}.png").write_bytes(picture(number))
    (folder / "twin.png").write_bytes(picture(11))
    (folder / "broken.jpg").write_bytes(b"no image")
    made = compare("new", "--folder", folder)
    assert digests("new") == {content_hash(picture(number)) for number in range(12)} - run.seen
    assert made["images"] == 9 and "broken.jpg is damaged" in made["message"]
    assert default_storage.listdir("uploads")[1] == []
    command("delete_study", "pilot", "--yes")
    assert not default_storage.exists(split_path(run))
    assert all(default_storage.exists(f"images/{each[:2]}/{each}") for each in digests("new"))


def test_a_run_that_stored_no_split_still_keeps_seen_images_out(study, run, write, tmp_path):
    default_storage.delete(split_path(run))
    add_image(write, tmp_path, 50)
    compare("board", "--images", "unseen")
    assert digests("board") == digests("pilot") - run.seen

    # The run's images can no longer be told from later ones.
    Batch.objects.filter(study=study).update(touched_at=F("touched_at") - timedelta(days=1))
    made = compare("few", "--images", "unseen")
    assert digests("few") == {*run.result["captions"]["images"]}
    assert "stored no split" in made["message"]


def test_a_kill_leaves_no_study_and_the_job_goes_on(study, run, monkeypatch):
    for killed_in, studies in (("comparison_study.follow_design", 1), ("comparison_job._conclude", 2)):
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(f"captioning.tuning.{killed_in}", lambda _: (_ for _ in ()).throw(SystemExit))
            compare("board")
        assert Study.objects.count() == studies
    run_job((job := Job.objects.get(kind="compare_tuned")).pk)
    job.refresh_from_db()
    assert (job.state, job.result["url"]) == ("done", "/studies/board/")
    assert Study.objects.get(slug="board").items.count() == 6


@one_database
def test_refusals_name_their_cause(study, run, tmp_path, monkeypatch):
    (folder := tmp_path / "seen").mkdir()
    (folder / "a.png").write_bytes(next(x for x in map(picture, range(10)) if content_hash(x) in run.seen))
    for arguments, message in (
        (("pilot",), "exists already"),
        (("no good",), "cannot name a study"),
        (("board", "--run", 999999), "no tuning run 999999"),
        (("board", "--images", "training"), "no choice of images called"),
        (("board", "--most", 0), "most: Ensure"),
        (("board", "--owner", "nobody"), "no account called"),
        (("board", "--folder", folder), "no readable image that the run has not seen"),
        (("board", "--folder", folder, "--images", "unseen"), "not both"),
    ):
        with pytest.raises(CommandError, match=message):
            compare(*arguments)
    for changes, message in (
        ({"state": "queued"}, "has not finished. Wait"),
        ({"state": "cancelled"}, f"--resume {run.pk}"),
        ({"result": run.result | {"kept": 0}}, "changes nothing"),
        ({"result": run.result | {"file": "results/gone"}}, "missing from storage"),
    ):
        Job.objects.filter(pk=run.pk).update(**{"state": "done", "result": run.result} | changes)
        with pytest.raises(CommandError, match=message):
            compare("board")
    run.save()
    monkeypatch.setattr("captioning.core.captioner.Captioner.text", lambda self, tokens: "a dog")
    with pytest.raises(CommandError, match="changes no caption of 3 images"):
        compare("board")
    monkeypatch.setattr("captioning.core.captioner.Captioner.text", lambda self, tokens: "")
    with pytest.raises(CommandError, match="got an empty untuned caption"):
        compare("board")
    assert Study.objects.count() == 1


def test_the_button_makes_a_study_that_its_user_owns(study, run, client, django_user_model):
    user, page = django_user_model.objects.create_user("ada"), "/studies/pilot/tuning/"
    Membership.objects.create(study=study, user=user, role="researcher")
    client.force_login(user)
    assert f'value="pilot-run-{run.pk}"' in client.get(page).text
    assert "exists already" in client.post(f"{page}{run.pk}/compare", {"new": "pilot"}, follow=True).text
    for _ in range(2):
        address = client.post(f"{page}{run.pk}/compare", {"new": "board"}).url
    run_job(Job.objects.get(kind="compare_tuned").pk)
    assert "Open board" in client.get(address).text
    assert Membership.objects.get(study__slug="board", user=user).role == "owner"


@pytest.mark.parametrize(
    ("given", "criteria", "instructions"),
    [
        ({"tasks": ["same_image"], "criteria": ["wit"]}, ["wit"], "Ours."),
        ({"tasks": ["rating"], "criteria": ["wit"]}, ["wit"], INSTRUCTIONS),
        ({"tasks": ["rating"]}, ["helpfulness", "correctness"], PRESETS["leaderboard"]["instructions"]),
    ],
)
def test_criteria_and_instructions_carry_over_where_they_apply(db, given, criteria, instructions):
    source = make_study(images=0, instructions="Ours.", completion_code="PAID", hourly_pay=20, **given)
    plan = make_study("board", images=0, **comparison_config(source, "Board", "")).plan
    assert (plan.criterion_names, plan.instructions) == (criteria, instructions)
    assert (plan.hourly_pay, plan.completion_code) == (20, "")
