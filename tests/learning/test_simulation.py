import json

import choix
import numpy as np
import pytest
from django.core.management import CommandError
from matplotlib.figure import Figure

from annotation.models import Answer, Question, Study
from jobs.models import Job
from jobs.running import run_job
from learning.advising import advice
from learning.answers import seconds_by_task
from learning.charts import simulation_chart
from learning.core import simulation
from learning.core.advice import audit_curve
from learning.core.comparing import answers_to_target
from learning.core.features import Features, make_features
from learning.core.worlds import NoisyWorld, RatedWorld
from learning.simulating import summary_rows, summary_sentence
from tests.factories import Person, command, exported, make_study, picture, true_answer
from tests.learning import worlds
from tests.learning.test_loop import work_until_idle


@pytest.fixture(autouse=True)
def few_checkpoints(monkeypatch):
    """Each point of a baseline's curve costs a fit."""
    monkeypatch.setattr(simulation, "CHECKPOINTS", 4)


def noisy(items=30, ties=True):
    return NoisyWorld.draw(
        Features.none(items), np.arange(items) // 3, (1, 5), ties, np.random.default_rng(0)
    )


def test_random_questions_fit_their_tasks():
    images = np.array([3, 0, 3, 1, 0, 3])
    asked = simulation.random_questions([0, 1, 2], images, 600, np.random.default_rng(0))
    assert [len(set(asked[asked.task == task].keys())) for task in range(3)] == [6, 11, 4]
    pairs = asked[asked.task > 0]
    assert ((images[pairs.first] == images[pairs.second]) == (pairs.task == 2)).all()


def test_a_rated_world_compares_by_drawing_a_rating_for_each_side():
    ratings = np.array([[1, 2, 2], [2, 3, np.nan]])
    world = RatedWorld(
        features=Features.none(2), images=np.arange(2), truth=ratings[:, 0], scale=(1, 4), ratings=ratings
    )
    rng = np.random.default_rng(0)
    answers = world.answer(simulation.random_questions([1], world.images, 6000, rng), rng)
    assert (answers.value == 0).mean() == pytest.approx(2 / 3 * 1 / 2, abs=0.02)


def test_audit_answers_are_paid_for_and_not_learnt_from():
    design = simulation.Design(100, {1: 1.0}, audit_share=0.2)
    *_, (answers, _) = simulation.rounds(noisy(), design, np.random.default_rng(0))
    *_, (paid, _) = simulation.active(noisy(), design, np.random.default_rng(0))
    assert (len(answers), paid) == (80, 100)


def test_the_baseline_is_bradley_terry_as_choix_fits_it():
    world, design = noisy(ties=False), simulation.Design(200, {1: 1.0})
    *_, (_, scores) = simulation.random_bradley_terry(world, design, np.random.default_rng(0))
    rng = np.random.default_rng(0)
    answers = world.answer(simulation.random_questions([1], world.images, 200, rng), rng)
    sides = (answers.questions.first, answers.questions.second)
    pairs = np.where(answers.value > 0, sides, sides[::-1]).T.tolist()
    assert scores == pytest.approx(
        choix.opt_pairwise(30, pairs, alpha=0.5 / simulation.BRADLEY_TERRY_VARIANCE), abs=0.01
    )


def test_ratings_with_encoder_knows_unrated_items_and_pays_for_no_audit():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 100)
    features = make_features(worlds.vectors_that_know(truth, rng))
    world = NoisyWorld(features=features, images=np.arange(100), truth=truth, scale=(1, 5))
    design = simulation.Design(4, {1: 1.0}, audit_share=0.5)
    steps = list(simulation.ratings_with_encoder(world, design, rng))
    assert [paid for paid, _ in steps] == [0, 1, 2, 3, 4]
    assert simulation.spearman(steps[-1][1], truth) > 0.6


def result_with(**answers):
    curve = {"answers": [0, 1000], "mean": [0, 0.8], "low": [0, 0.8], "high": [0, 0.8]}
    return {
        "budget": 1000,
        "target": 0.9,
        "encoder_alone": None,
        "answers_to_target": answers,
        "answers_to_target_by_seed": {name: [count] for name, count in answers.items()},
        "curves": dict.fromkeys(answers, curve),
    }


@pytest.mark.parametrize(
    ("active", "ratings", "with_encoder", "said"),
    [
        (300, 900, 400, "75% of the answers of the strongest baseline (Ratings, ranker and encoder)"),
        (300, 200, None, "150% of the answers of the strongest baseline (Plain ratings)"),
        (None, None, 400, "misses the target"),
        (300, None, None, "No baseline does"),
        (None, None, None, "No method reaches"),
        (0, 900, 0, "encoder alone"),
    ],
)
def test_the_summary_compares_with_the_strongest_baseline(active, ratings, with_encoder, said):
    assert said in summary_sentence(
        result_with(active=active, ratings=ratings, ratings_with_encoder=with_encoder)
    )


def test_a_result_stored_with_fewer_methods_is_still_shown():
    result = result_with(active=100, random=200, random_bradley_terry=400, ratings=300)
    assert [row[1] for row in summary_rows(result)] == ["100", "200", "400", "300"]
    axes = Figure().subplots()
    simulation_chart(result, axes)
    assert len(axes.collections) == 4


@pytest.mark.parametrize(("target", "answers"), [(0.1, 0), (0.75, 150), (0.95, None)])
def test_a_target_is_read_off_the_curve(target, answers):
    assert answers_to_target([0, 100, 200], [0.2, 0.6, 0.9], target) == answers


def test_simulate_draws_from_earlier_ratings_and_stores_no_answer(db, write, monkeypatch):
    # Enough points that no two baselines reach the target with the same number of answers.
    monkeypatch.setattr(simulation, "CHECKPOINTS", 8)
    make_study(images=0, scale="1-4")
    lines = [f"{n // 3}.png,caption {n},{1 + n % 4},{min(1 + n % 4 + n % 2, 4)}" for n in range(30)]
    for image in range(10):
        write(picture(image), f"{image}.png")
    command("import_items", "pilot", write("\n".join(["image,caption,rating_1,rating_2", *lines])))
    before = (Answer.objects.count(), Question.objects.count())
    arguments = (
        "simulate",
        "pilot",
        "--items",
        24,
        "--budget",
        80,
        "--seeds",
        1,
        "--target",
        0.7,
        "--format",
        "json",
    )
    result = json.loads(command(*arguments))
    assert set(result["answers_to_target"]) == {
        "active",
        "random",
        "random_bradley_terry",
        "ratings",
        "ratings_with_encoder",
    }
    reached = {
        name: answers for name, answers in result["answers_to_target"].items() if answers and name != "active"
    }
    assert result["strongest_baseline"] == min(reached, key=reached.get)
    assert 0 < result["answers_to_target"]["active"] <= 80
    assert "earlier ratings" in result["source"]
    assert json.loads(command(*arguments)) == result
    assert (Answer.objects.count(), Question.objects.count()) == before


def test_simulate_refuses_what_it_cannot_do(db):
    make_study(images=12, captions=1, tasks=["same_image"])
    with pytest.raises(CommandError, match="--target"):
        command("simulate", "pilot", "--target", 2)
    with pytest.raises(CommandError, match="allow no same_image question"):
        command("simulate", "pilot")


def test_the_page_simulates_an_empty_study_from_the_noise_model(db, admin_client):
    make_study(images=0)
    page = admin_client.post(
        "/studies/pilot/simulate/", {"items": 12, "budget": 30, "seeds": 2, "target": 0.5}
    ).url
    assert "Waiting for the worker" in admin_client.get(page).text
    run_job(Job.objects.get().pk)
    text = admin_client.get(page).text
    assert all(
        part in text
        for part in (
            "What 30 answers buy on 12 items",
            "noise model",
            "data:image/svg+xml",
            "Ratings, ranker and encoder",
        )
    )


def test_a_tasks_cost_is_its_measured_time(db):
    study = make_study(images=20, tasks=["rating", "cross_pair"], selection="random", audit_share=0)
    assert seconds_by_task(study) == {0: 1, 1: 1}
    person = Person(study)
    for _ in range(20):
        question = person.question()
        person.next(true_answer(question, ms=2000 if question["task"] == "rating" else 10_000))
    # Ten answers each, and ten more at the overall mean of 6 s.
    assert seconds_by_task(Study.objects.get()) == {0: 4, 1: 8}


@pytest.mark.parametrize(("answers", "headline"), [(300, "still paying off"), (20_000, "not worth")])
def test_advice_follows_what_the_last_doubling_bought(monkeypatch, answers, headline):
    monkeypatch.setattr("learning.core.advice.SHARES", (0, 1 / 2, 1))
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 150)
    training, held_out = (
        worlds.answer(worlds.random_pairs(150, n, rng), truth, rng) for n in (answers, 1500)
    )
    curve = audit_curve(Features.none(150), training, held_out, scale=(1, 5), ties=True)
    assert (curve.points[0].value, curve.points[-1].answers) == (0.5, answers)
    figures = {"last_doubling": vars(curve.last_doubling), "audit_questions": curve.audit_questions}
    said, grounds = advice(figures, 3600, 2.0)
    assert headline in said
    assert "2.0 hours" in grounds
    assert advice(figures | {"audit_questions": 149}, 3600, 2.0)[0] == ""


def test_the_dashboard_shows_audit_accuracy_and_what_rests_on_the_model(db, admin_client):
    study = make_study(images=30, tasks=["same_image"], audit_share=0.3, questions_per_annotator=20)
    Person(study).work()
    work_until_idle()
    assert "There are 6 so far" in admin_client.get("/studies/pilot/").text
    assert {(row["answers"] == "0", row["basis"]) for row in exported(study, "scores")} == {
        (True, "model alone"),
        (False, "answers"),
    }
