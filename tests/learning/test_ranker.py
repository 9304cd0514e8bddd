import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from benchmarks.calibration import coverage
from learning.core.answers import Answers, Questions
from learning.core.evaluation import held_out_accuracy
from learning.core.features import Features, make_features
from learning.core.likelihood import Belief, Habits, comparison_probability, rating_probability
from learning.core.ranker import fit_ranker
from learning.core.selection import Pool, select_questions
from tests.learning import worlds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_closed_forms_match_sampling(rng):
    cuts, draws = np.array([-1.0, 0.2, 1.5]), 400_000
    habits = Habits(torch.tensor(cuts).float()[:, None], *map(torch.tensor, (0.8, 0.6, 0.3, 0.4, 0.0)))
    first, second = (
        Belief(torch.tensor(0.5), torch.tensor(0.7)),
        Belief(torch.tensor(-0.4), torch.tensor(0.2)),
    )
    a, b = rng.normal(0.5, (0.7 + 0.64) ** 0.5, draws), rng.normal(-0.4, (0.2 + 0.64) ** 0.5, draws)
    coarse, fine = np.sign(np.digitize(a, cuts) - np.digitize(b, cuts)), np.sign(a - b) * (abs(a - b) > 0.6)
    outcomes = np.where(rng.random(draws) < 0.3, coarse, fine).astype(int)
    compared = comparison_probability(torch.tensor([-1, 0, 1]), first, second, habits, ties=True)
    assert compared.numpy() == pytest.approx(np.bincount(outcomes + 1) / draws, abs=0.003)
    rated = rating_probability(torch.arange(4), first, habits)
    assert rated.numpy() == pytest.approx(np.bincount(np.digitize(a + 0.4, cuts)) / draws, abs=0.003)


@pytest.mark.parametrize("draw", [worlds.random_pairs, worlds.random_ratings])
def test_scores_are_recovered_without_an_encoder(rng, draw):
    truth = rng.normal(0, 1.5, 100)
    fit = fit_ranker(Features.none(100), worlds.answer(draw(100, 1500, rng), truth, rng))
    assert spearmanr(fit.scores, truth)[0] > 0.94


def test_a_chain_gives_finite_ordered_scores_and_more_doubt_without_answers():
    fit = fit_ranker(Features.none(4), Answers.of([(1, 0, 1, 1, 0), (1, 1, 2, 1, 0)]), ties=False)
    assert fit.scores[0] > fit.scores[1] > fit.scores[2]
    assert fit.sd[3] > fit.sd[0] > fit.sd[1] > 0


def test_swapping_the_items_changes_nothing(rng):
    answers = worlds.answer(worlds.random_pairs(30, 200, rng), rng.normal(size=30), rng)
    asked = answers.questions
    swapped = Answers(Questions(asked.task, asked.second, asked.first), -answers.value, answers.annotator)
    one, two = (fit_ranker(Features.none(30), each).scores for each in (answers, swapped))
    assert one == pytest.approx(two, abs=1e-3)


def test_with_no_answers_the_order_is_that_of_the_centred_cosine(rng):
    vectors = worlds.vectors_that_know(rng.normal(size=50), rng)

    def unit(matrix):
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)

    images, captions = (
        unit(unit(part.vectors) - unit(part.vectors).mean(0)) for part in vectors.parts.values()
    )
    scores = fit_ranker(make_features(vectors), Answers.of([])).scores
    assert np.array_equal(np.argsort(scores), np.argsort((images * captions).sum(1)))


def test_a_recipe_treats_new_items_as_it_did_the_old(rng):
    vectors = worlds.vectors_that_know(rng.normal(size=50), rng)
    features = make_features(vectors)
    again = make_features(vectors.take(np.array([7, 3])), recipe=features.recipe)
    assert again.matrix.numpy() == pytest.approx(features.matrix[[7, 3]].numpy(), abs=1e-3)


def test_a_generous_annotator_is_recognised(rng):
    answers = worlds.answer(
        worlds.random_ratings(60, 900, rng), rng.normal(size=60), rng, 3, bias=[1.0, 0, -1.0]
    )
    assert fit_ranker(Features.none(60), answers).crowd.bias.numpy() == pytest.approx([1, 0, -1], abs=0.3)


def test_accuracy_counts_preferences_and_skips_ties():
    rows = [
        (1, 0, 1, 1, 0),
        (1, 0, 1, -1, 1),
        (1, 1, 2, 1, 0),
        (1, 0, 2, 0, 0),
        (0, 0, -1, 5, 0),
        (0, 2, -1, 1, 0),
    ]
    accuracy = held_out_accuracy(np.array([3.0, 1.0, 1.0]), Answers.of(rows))
    assert (accuracy.value, accuracy.preferences) == ((1 + 0 + 0.5 + 1) / 4, 4)
    assert held_out_accuracy(np.zeros(3), Answers.of([])).value is None


def test_random_clickers_are_recognised(rng):
    answers = worlds.answer(worlds.random_pairs(80, 2000, rng), rng.normal(0, 2, 80), rng)
    value = np.where(answers.annotator < 2, rng.integers(-1, 2, len(answers)), answers.value)
    reliability = fit_ranker(
        Features.none(80), Answers(answers.questions, value, answers.annotator)
    ).crowd.reliability
    assert reliability[:2].max() < 0.35 < 0.85 < reliability[2:].min()


@pytest.mark.parametrize("encoder", ["knows", "useless", "backwards"])
def test_an_encoder_helps_if_it_can_and_does_little_harm_if_not(rng, encoder):
    truth = rng.normal(0, 1.5, 200)
    known = {"knows": truth, "useless": rng.permutation(truth), "backwards": -truth}[encoder]
    answers = worlds.answer(worlds.random_pairs(200, 300, rng), truth, rng)
    alone, helped = (
        spearmanr(fit_ranker(features, answers).scores, truth)[0]
        for features in (Features.none(200), make_features(worlds.vectors_that_know(known, rng)))
    )
    assert helped > alone + (-0.02 if encoder == "useless" else 0.05)


def test_ninety_percent_intervals_hold_about_ninety_percent(rng):
    truth = rng.normal(0, 1.5, 600)
    questions = Questions.join(worlds.random_pairs(600, 2000, rng), worlds.random_ratings(600, 1000, rng))
    assert 0.85 < coverage(fit_ranker(Features.none(600), worlds.answer(questions, truth, rng)), truth) < 0.95


def test_no_tensor_falls_back_to_the_default_device(rng):
    """With the default set to a device that holds no data, any tensor not made beside the features fails."""
    vectors = worlds.vectors_that_know(rng.normal(size=30), rng)
    questions = Questions.join(worlds.random_pairs(30, 50, rng), worlds.random_ratings(30, 20, rng))
    answers = worlds.answer(questions, rng.normal(size=30), rng)
    with torch.device("meta"):
        fit = fit_ranker(make_features(vectors, "cpu"), answers)
        pool = Pool(np.arange(30) // 3, {0: 1.0, 1: 1.0, 2: 1.0}, pending=questions[45:55])
        assert len(select_questions(fit, pool, 5, rng)) == 5


def test_answers_within_an_image_leave_its_place_among_images_uncertain(rng):
    first = rng.integers(40, size=4000)
    truth = rng.normal(0, 1.5, 40)
    fit = fit_ranker(Features.none(40), worlds.answer(Questions(0 * first + 2, first, first ^ 1), truth, rng))
    assert coverage(fit, truth) > 0.75


def test_every_point_of_a_fine_scale_counts():
    answers = Answers.of(
        [
            (0, item, -1, value, who)
            for item, value in enumerate((0, 60, 66, 70, 74, 100))
            for who in range(10)
        ]
    )
    assert (np.diff(fit_ranker(Features.none(6), answers, scale=(0, 100)).scores) > 0.03).all()


def test_many_answers_on_two_close_items_do_not_make_people_look_careless(rng):
    fit = fit_ranker(
        Features.none(2), worlds.answer(worlds.random_pairs(2, 2000, rng), np.array([0.5, 0]), rng)
    )
    assert fit.scores[0] - fit.scores[1] == pytest.approx(0.5, abs=0.25)
    assert fit.crowd.reliability.min() > 0.9
    assert fit.sd.max() < 0.2
