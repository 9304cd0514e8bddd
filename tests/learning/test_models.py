import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from django.core.management import CommandError

from annotation.study.tokens import issue_token
from jobs.models import Job
from jobs.queueing import cancel
from jobs.running import Run, run_job
from learning.core.experiments import curves
from learning.core.scorers import descent
from learning.forms import TrainingForm
from learning.models import TrainedModel
from learning.registry import challenge
from learning.scorer import load_model
from learning.tasks import encoding
from tests.factories import Person, command, make_study, picture
from tests.learning.test_loop import CountingEncoder
from tests.learning.worlds import rated_items


@pytest.fixture
def rated(db, write, tmp_path, monkeypatch):
    """Thirty images with earlier ratings and imported vectors. vectors.npz also has ten that the study lacks."""
    monkeypatch.setattr(descent, "MOST_EPOCHS", 30)
    study, (data, _) = make_study(images=0), rated_items(images=40)
    ratings = data.answers.value.reshape(-1, 3).astype(int)
    rows = [f"{at // 4}.png,caption {at},{a},{b},{c}" for at, (a, b, c) in enumerate(ratings)]
    for image in range(30):
        write(picture(image), f"{image}.png")
    command(
        "import_items", "pilot", write("\n".join(["image,caption,rating_1,rating_2,rating_3", *rows[:120]]))
    )
    write("\n".join(["image,caption,score,b,c", *rows[120:]]), "new.csv")
    names = {"images": [f"{at}.png" for at in range(40)], "captions": [f"caption {at}" for at in range(160)]}
    np.savez(
        tmp_path / "vectors.npz",
        **names,
        **{f"{name}_vectors": part.vectors for name, part in data.vectors.parts.items()},
    )
    command("import_vectors", "pilot", tmp_path / "vectors.npz")
    study.refresh_from_db()
    return study


def scores_in(text):
    return [float(row["score"]) for row in csv.DictReader(io.StringIO(text))]


def test_a_worse_model_is_kept_but_not_used_unless_chosen(rated, admin_client, monkeypatch):
    monkeypatch.setattr(descent, "MOST_EPOCHS", 1)
    assert "now in use" in command("train", "pilot", "--recipe=narins")
    assert "It replaces model 1: flat τc" in command("train", "pilot", "--recipe=kernel", "--seed=4")
    assert "Model 2 stays in use" in command("train", "pilot", "--recipe=narins")
    models = list(TrainedModel.objects.order_by("number"))
    assert [(each.in_use, each.seed, each.labels) for each in models] == [
        (False, 0, "earlier"),
        (True, 4, "earlier"),
        (False, 0, "earlier"),
    ]
    assert models[1].answers + 3 * models[1].standing["reserved"]["rated_items"] == 360
    admin_client.post("/studies/pilot/models/3/use")
    assert TrainedModel.objects.get(in_use=True).number == 3
    assert (
        f"{models[1].standing['reserved']['spearman']:.3f}" in admin_client.get("/studies/pilot/models/").text
    )
    assert 'class="chart"' in admin_client.get(models[0].job.get_absolute_url()).text


@pytest.mark.parametrize(
    ("new", "preferences", "wins"), [(0.8, 200, True), (0.7, 200, True), (0.69, 200, False), (None, 0, False)]
)
def test_audit_answers_decide_which_model_is_used(new, preferences, wins):
    standings = [
        {"scores_new_items": True, "audit": {"value": each, "preferences": preferences}}
        for each in (new, 0.7)
    ]
    assert challenge(*standings)[0] == wins


def test_the_command_the_api_and_a_download_give_the_same_scores(
    rated, admin_client, admin_user, client, tmp_path
):
    command("train", "pilot", "--recipe=regression")
    with pytest.raises(CommandError, match=r"new.csv, row 2: the image '30.png' has no vector"):
        command("score", "pilot", tmp_path / "new.csv")
    printed = command("score", "pilot", tmp_path / "new.csv", "--vectors", tmp_path / "vectors.npz")
    assert printed.startswith("id,image,caption,original_score,b,c,score\n")

    headers = {"Authorization": f"Bearer {issue_token(admin_user, 'test')}"}
    with (tmp_path / "new.csv").open("rb") as file, (tmp_path / "vectors.npz").open("rb") as vectors:
        assert client.post("/api/v1/studies/pilot/score", {}).status_code == 401
        reply = client.post(
            "/api/v1/studies/pilot/score", {"file": file, "vectors": vectors}, headers=headers
        )
    assert (reply.status_code, reply.json()["state"]) == (202, "queued")
    run_job(reply.json()["id"])
    job = client.get(reply["Location"], headers=headers).json()
    assert client.get(job["file"], headers=headers).getvalue().decode() == printed

    (tmp_path / "model.npz").write_bytes(admin_client.get("/studies/pilot/models/1.npz").getvalue())
    code = """
import sys, numpy
from learning.scorer import load_model
file = numpy.load(sys.argv[1] + "/vectors.npz")
model = load_model(sys.argv[1] + "/model.npz")
images, captions = file["image_vectors"][30:].repeat(4, 0), file["caption_vectors"][120:]
print(model.score_vectors(image=images, caption=captions).tolist())
assert "django" not in sys.modules
"""
    alone = subprocess.run([sys.executable, "-c", code, tmp_path], check=True, capture_output=True).stdout
    assert json.loads(alone) == pytest.approx(scores_in(printed), abs=1e-4)


def test_new_images_are_encoded_for_scoring_even_under_a_known_name(
    db, settings, monkeypatch, write, admin_client
):
    settings.ENCODER, encoder = "counting", CountingEncoder()
    monkeypatch.setattr(encoding, "load_encoder", lambda *_: encoder)
    monkeypatch.setattr("learning.core.encoders.open_encoder", lambda *_: encoder)
    Person(make_study(images=6), simulated=True).work(30)
    assert "30 simulated" in command("train", "pilot")
    paths, before = [write(picture(77), "photo0.png"), write(picture(1), "photo1.png")], len(encoder.seen)
    paths[1].unlink()
    printed = command("score", "pilot", write("image,caption\nphoto0.png,=new\nphoto1.png,=new"))
    assert (len(encoder.seen) - before, printed.count(",'=new,")) == (2, 2)
    write(picture(1), "photo1.png")
    model = load_model(write(admin_client.get("/studies/pilot/models/1.npz").getvalue(), "model.npz"))
    assert model.score(paths, ["=new"] * 2) == pytest.approx(scores_in(printed), abs=1e-4)
    with pytest.raises(CommandError, match=r"row 2: the image gone.png is not in"):
        command("score", "pilot", write("image,caption\ngone.png,x"))


def test_a_model_whose_vectors_were_replaced_gives_way(rated, tmp_path):
    command("train", "pilot", "--recipe=kernel")
    command("import_vectors", "pilot", tmp_path / "vectors.npz")
    with pytest.raises(CommandError, match="has no vector"):
        command("score", "pilot", tmp_path / "table.csv")
    assert "It replaces model 1" in command("train", "pilot")


def test_a_cancelled_training_shows_its_curve_and_keeps_no_model(rated, monkeypatch):
    job, show = TrainingForm(rated, {"recipe": "regression"}).queue(), Run.show

    def cancel_once_shown(run, **values):
        show(run, **values)
        cancel(job)
        run.beat()
        assert Job.objects.get(pk=job.pk).result["chart"].startswith("data:image/svg")

    monkeypatch.setattr(Run, "show", cancel_once_shown)
    run_job(job.pk)
    assert (Job.objects.get(pk=job.pk).state, TrainedModel.objects.count()) == ("cancelled", 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--recipe=regression"], "needs vectors"),
        (["train", "--seed=x"], "seed: Enter a whole number"),
        (["train", "--criterion=taste"], "no criterion 'taste'"),
        (["experiment", "magic"], "no experiment called 'magic'"),
        (["experiment", "recipes"], "needs vectors"),
        (["score", "items.csv"], "has no model yet"),
    ],
)
def test_a_mistake_is_named(db, arguments, message):
    make_study()
    with pytest.raises(CommandError, match=message):
        command(arguments[0], "pilot", *arguments[1:])


@pytest.mark.parametrize("name", ["cross_validate", "recipes", "same_image", "learning_curve"])
def test_an_experiment_is_a_command_and_a_page(rated, admin_client, monkeypatch, name):
    monkeypatch.setattr(curves, "SHARES", (0.5,))
    monkeypatch.setattr(descent, "MOST_EPOCHS", 2)
    result = json.loads(
        command("experiment", "pilot", name, "--runs=2", "--recipes=regression,comparative", "--format=json")
    )
    figure = result["rows"][1][result["figures"][0]]["value"]
    page = admin_client.get("/studies/pilot/experiments/").text
    assert ("centred cosine (untrained)" in page, f"{figure:.3f}" in page, 'class="chart"' in page) == (
        True,
    ) * 3
    assert admin_client.get("/studies/pilot/experiments/?json").json() == result
    if name == "learning_curve":
        ratings, comparisons = (each for each in result["points"] if each["labels"] == 48)
        assert result["gaps"][0]["value"] == pytest.approx(ratings["value"] - comparisons["value"])


def test_a_file_that_is_no_model_is_refused(write):
    with pytest.raises(ValueError, match="not a Caption Jury model"):
        load_model(write("image,caption"))
