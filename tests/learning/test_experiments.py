import numpy as np
import pytest
from scipy import stats

from learning.core.answers import Answers
from learning.core.experiments import setup as setups
from learning.core.experiments.folds import cross_validate
from learning.core.experiments.repeated import repeated_runs
from learning.core.experiments.setup import Setup
from learning.core.experiments.uncertainty import ImageJackknife, student, summary
from learning.core.measures import HeldOut
from learning.core.scorers.base import Trained
from tests.learning.worlds import rated_items


class Spy:
    """Notes which images each training saw and was tested on. The recipe `regression` knows the rule."""

    def __init__(self):
        self.sides = []

    def __call__(self, recipe, data, *_):
        self.recipe, self.seen = recipe, {*data.vectors.parts["image"].vectors[:, 0]}
        return Trained(self, 0)

    def score(self, vectors, device):
        self.sides.append((self.seen, {*vectors.parts["image"].vectors[:, 0]}))
        part = vectors.parts["caption"]
        return part.vectors[part.rows, 0 if self.recipe == "regression" else 1]


@pytest.fixture
def spy(monkeypatch):
    monkeypatch.setattr(setups, "train", Spy())
    return setups.train


def setup_of(folds=None, by_row=False):
    data = rated_items()[0]
    data = type(data)(data.vectors, data.images, data.answers, by_row=by_row)
    return Setup(
        data, data.answers, np.full(240, "") if folds is None else folds.astype(str), ["kernel", "regression"]
    )


def test_figures_match_a_hand_calculation():
    ratings = [(0, 1), (0, 1), (1, 1), (1, 3), (2, 3), (2, 3), (3, 1), (3, 3)]
    answers = Answers.of(
        [(0, item, -1, value, 0) for item, value in ratings] + [(1, 0, 3, 1, 0), (1, 1, 3, 0, 0)]
    )
    figures = HeldOut(answers, np.array([0, 0, 0, 1])).figures(np.array([0.0, 2, 1, 3]))
    # Means 1, 2, 3, 2: three pairs agree and two do not. Flat: nine agree and five do not.
    assert figures["tau_c"] == pytest.approx(2 * (3 - 2) / (16 * 2 / 3))
    assert figures["tau_c_flat"] == pytest.approx(2 * (9 - 5) / (64 * 1 / 2))
    assert figures["same_image_accuracy"] == pytest.approx(2 / 3)
    assert figures["comparison_accuracy"] == 0


def test_the_untrained_rows_match_the_figures_that_come_with_flickr8k(shared):
    from benchmarks.flickr import expert_setup

    rows = cross_validate(expert_setup([]))["rows"]
    found = [
        [row[name]["value"] for name in ("tau_c", "tau_c_flat", "spearman", "same_image_accuracy")]
        for row in rows[:2]
    ]
    assert np.array(found) == pytest.approx(
        np.array([[0.575, 0.543, 0.741, 0.818], [0.607, 0.565, 0.775, 0.826]]), abs=1e-3
    )


@pytest.mark.parametrize("folds", [None, np.arange(240) // 4 % 3, np.arange(240) // 6 % 3])
def test_no_image_is_on_both_sides_and_the_best_is_chosen_without_the_test_fold(spy, folds):
    result = cross_validate(setup_of(folds))
    assert all(not seen & tested for seen, tested in spy.sides)
    for (_, outer), inner in zip(spy.sides[::4], spy.sides[2::4], strict=True):
        assert not outer & (inner[0] | inner[1])
    assert list(result["best"].values()) == ["regression"] * (5 if folds is None else 3)
    assert result["tau_c"] == result["rows"][3]["tau_c"]["value"] > 0.3


def test_the_row_split_is_the_published_one(spy):
    result = repeated_runs(setup_of(by_row=True))
    assert (result["training_items"], result["test_items"]) == (192, 48)
    assert spy.sides[0][0] & spy.sides[0][1]


def test_students_t_matches_scipy():
    first, second = np.array([1.0, 2, 3, 4, 5]), np.array([2.0, 4, 4, 4, 6])
    expected = stats.ttest_ind(first, second)
    assert student(first, second) == pytest.approx(
        {"t": expected.statistic, "p": expected.pvalue, "cohens_d": -1 / 1.5}
    )
    assert student(first, np.ones(5))["p"] == pytest.approx(stats.ttest_1samp(first, 1).pvalue)
    assert student(np.ones(5), np.zeros(5))["t"] is None


def test_intervals_cover_the_figure_of_all_images():
    data, truth = rated_items(images=3000)
    everything = HeldOut(data.answers, data.images)
    true, covered = everything.figure("pearson", truth), 0
    for part in range(60):
        tested = HeldOut(everything.within(data.images // 50 == part).answers, data.images)
        low, high = summary(ImageJackknife(tested, 0).table("pearson", [truth]))["ci95"]
        covered += low < true < high
    assert covered >= 53
    assert high - low < 0.2
