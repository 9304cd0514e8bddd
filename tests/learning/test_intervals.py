import re

import numpy as np
import pytest

from analysis.scores import Scores, publish_scores
from annotation.models import Item
from benchmarks.calibration import Case, measure
from learning.core.answers import RATING, Answers
from learning.core.features import Features
from learning.core.ranker import fit_ranker
from tests.factories import make_study
from tests.learning import worlds


@pytest.mark.parametrize("tasks", ["ratings", "pairs"])
@pytest.mark.parametrize("taste_sd", [0.0, 0.6])
def test_intervals_hold_with_three_annotators_and_at_the_top(tasks, taste_sd):
    case = Case(tasks=tasks, answers_an_item=10, items=300, annotators=3, bias_sd=0.5, taste_sd=taste_sd)
    everything, top_by_score, top_by_truth = measure(case, range(3))
    assert 0.92 < everything < 0.98
    # The top tenth is only 90 items.
    assert min(top_by_score, top_by_truth) > 0.88


def test_one_annotator_asked_again_settles_less_than_many_asked_once():
    values = np.random.default_rng(0).integers(2, 5, 12)
    rows = [(RATING, 0, -1, value, 0) for value in values]
    rows += [(RATING, 1, -1, value, who) for who, value in enumerate(values)]
    sd = fit_ranker(Features.none(2), Answers.of(rows)).sd
    assert sd[0] > 1.3 * sd[1]


def test_the_spread_of_annotators_biases_is_learned():
    rng = np.random.default_rng(0)
    bias = rng.normal(0, 0.8, 100)
    answers = worlds.answer(
        worlds.random_ratings(150, 1200, rng), rng.normal(0, 1.5, 150), rng, 100, bias=bias
    )
    crowd = fit_ranker(Features.none(150), answers).crowd
    assert crowd.bias_variance**0.5 == pytest.approx(bias.std(), abs=0.15)


def test_the_dashboard_gives_a_95_percent_interval_and_says_so(db, admin_client):
    study = make_study(images=1, captions=2)
    items = np.array(Item.objects.of(study).order_by("pk").values_list("pk", flat=True))
    scores = Scores(items, np.array([1.0, -1.0]), np.array([0.5, 1.0]), np.array([3, 1]))
    publish_scores(study, study.plan.criterion_names[0], scores, vectors_revision=0)
    page = admin_client.get("/studies/pilot/").text
    assert re.findall(r"Score (\S+) ± (\S+)", page) == [("1.00", "0.98"), ("-1.00", "1.96")]
    assert "± is a 95% interval" in page
