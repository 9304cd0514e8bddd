import json

import numpy as np
import pytest
import torch
from django.core.files.storage import default_storage
from django.core.management import CommandError

from annotation.models import Question, Study
from jobs.models import Job
from jobs.running import run_job
from learning import vectors
from learning.answers import seconds_by_task
from learning.core.answers import CROSS_PAIR
from learning.models import TrainedModel, Vector
from learning.scheduling import queue_due_work
from learning.tasks import encoding
from learning.tasks.fitting import fit_study, item_arrays
from tests.factories import Person, command, exported, make_study, picture, write_items


class CountingEncoder:
    def __init__(self):
        self.seen = []

    def images(self, pictures):
        return self.captions([str(each.getpixel((0, 0))) for each in pictures])

    def captions(self, captions):
        self.seen += captions
        return np.array([np.random.default_rng(list(each.encode())).normal(size=8) for each in captions])

    def too_long(self, captions):
        return ["Caption 0" in each for each in captions]


def work_until_idle():
    for _ in range(3):
        Job.objects.filter(state="done").update(started_at=None)
        queue_due_work()
        for job in Job.objects.filter(state="queued").order_by("pk"):
            run_job(job.pk)
    assert not Job.objects.exclude(state="done").values_list("message")


def test_a_round_is_queued_once_and_only_when_something_changed(db):
    study = make_study()
    queue_due_work()
    queue_due_work()
    work_until_idle()
    assert study.rounds.count() == Job.objects.count() == 1
    Person(study).work(1)
    work_until_idle()
    assert [each.answers for each in study.rounds.order_by("pk")] == [0, 1]


def test_a_round_leaves_out_a_task_that_the_ranker_does_not_know(db):
    study = make_study(tasks=["rating", "cross_pair"], selection="random", audit_share=0)
    rated = sum(question["task"] == "rating" for question in Person(study).work(20))
    Question.objects.filter(task="rating").update(task="other")
    study = Study.objects.get()
    (fitted,) = fit_study(study, arrays := item_arrays(study, torch.device("cpu")))
    assert 0 < len(fitted.training) == 20 - rated < 20
    assert set(arrays.questions(study.questions.all()).task) == {CROSS_PAIR}
    study.plan = study.plan.model_copy(update={"tasks": ["other", "cross_pair"]})
    assert seconds_by_task(study) == {CROSS_PAIR: 2}


def test_vectors_are_cached_across_imports_and_studies(db, settings, monkeypatch, tmp_path):
    settings.ENCODER, encoder = "counting", CountingEncoder()
    monkeypatch.setattr(encoding, "load_encoder", lambda *_: encoder)
    first = make_study(images=3)
    work_until_idle()
    make_study("second", images=4)
    command("import_items", "pilot", write_items(tmp_path, images=5))
    work_until_idle()
    assert len(encoder.seen) == len(set(encoder.seen)) == Vector.objects.count() == 5 + 15
    assert (first.encoding.truncated, first.encoding.missing) == (5, 0)
    assert len({row["score"] for row in exported(first, "scores")}) == 15


@pytest.mark.parametrize("use", [False, True])
def test_earlier_ratings_reach_the_ranker_only_if_the_study_says(db, write, use):
    study = make_study(images=0, use_earlier_ratings=use)
    write(picture(), "a.png")
    command("import_items", "pilot", write("image,caption,rating_1,truth\na.png,good,5,5\na.png,bad,1,1"))
    good, bad = exported(study, "scores")
    assert (float(good["score"]) > float(bad["score"])) == use
    assert good["answers"] == str(int(use))


def test_each_training_keeps_a_plain_file_and_its_held_out_accuracy(db):
    study = make_study(
        images=6, tasks=["cross_pair"], selection="random", audit_share=0.2, answers_per_question=1
    )
    Person(study).work()
    assert "Model 1" in command("train", "pilot")
    assert "Model 2" in command("train", "pilot")
    first, second = TrainedModel.objects.order_by("number")
    audit = [row for row in exported(study) if row["origin"] == "audit" and row["answer"] != "tie"]
    assert (first.cutoff, first.answers, first.figures["accuracy"]["preferences"]) == (100, 80, len(audit))
    assert first.figures["accuracy"]["value"] > 0.7
    assert first.path != second.path
    with default_storage.open(first.path) as file, np.load(file, allow_pickle=False) as model:
        assert json.loads(model["about"].item())["format"] == 2
        assert len(dict(model)["scores"]) == 18
    with pytest.raises(CommandError, match="no recipe called 'magic'"):
        command("train", "pilot", "--recipe", "magic")


def test_imported_vectors_are_matched_by_name(db, tmp_path):
    study = make_study(images=3, captions=1)
    captions = [f"Caption 0 of image {n}" for n in (2, 1, 0)]
    images = [f"elsewhere/photo{n}.png" for n in range(3)]
    np.savez(
        tmp_path / "v.npz",
        images=images,
        image_vectors=np.eye(3),
        captions=captions,
        caption_vectors=np.eye(3),
    )
    assert "3 of the 3" in command("import_vectors", "pilot", tmp_path / "v.npz", "--encoder", "mine")
    command("import_vectors", "pilot", tmp_path / "v.npz", "--encoder", "mine")
    assert (Vector.objects.count(), Study.objects.get().encoder) == (6, "mine")
    part = vectors.load_vectors(study, vectors.entries(study)).parts["caption"]
    assert np.array_equal(part.vectors[part.rows], np.eye(3)[::-1])

    np.savez(tmp_path / "joint.npz", items=["i0c0", "i1c0"], item_vectors=np.eye(2))
    assert "2 of the 3" in command("import_vectors", "pilot", tmp_path / "joint.npz")
    work_until_idle()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"vectors": [[1.0]]}, "needs the arrays"),
        ({"items": ["i0c0"], "item_vectors": np.eye(2)}, "has shape"),
        ({"items": ["i0c0"], "item_vectors": [[np.nan]]}, "row 1"),
        ({"items": ["other"], "item_vectors": [[1.0]]}, "No item in the file is in the study"),
        ({"items": np.array(["i0c0"], dtype=object), "item_vectors": [[1.0]]}, "plain arrays"),
    ],
)
def test_a_bad_vector_file_is_refused(db, tmp_path, arrays, message):
    make_study()
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(CommandError, match=message):
        command("import_vectors", "pilot", tmp_path / "v.npz")
    assert not Vector.objects.exists()
