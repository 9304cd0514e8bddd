import numpy as np
import pytest
from scipy import stats

from captioning.core import validity
from captioning.core.metric_tests import paired_difference
from captioning.core.validity import NOBODY, Judged


def preferences(count, annotators):
    """Each image has two items, and people prefer the first."""
    return Judged(np.arange(2 * count).reshape(-1, 2).T, np.ones(count), annotators), np.arange(
        2 * count
    ) // 2


def metric(right):
    return np.column_stack([right, np.full(len(right), 0.5)]).ravel()


def test_independent_answers_give_students_paired_test():
    right = (np.random.default_rng(0).random((2, 40)) < [[0.8], [0.5]]).astype(float)
    answers = preferences(40, np.full(40, NOBODY))
    difference, p = paired_difference(*(validity.pair_accuracy(metric(x), *answers) for x in right))
    expected = stats.ttest_rel(*right)
    assert p == pytest.approx(expected.pvalue)
    assert difference.ci95 == pytest.approx(tuple(expected.confidence_interval()))


def test_one_annotators_taste_is_no_evidence():
    who = np.arange(200) % 4
    right = np.array([np.ones(200), who > 0], float)
    found = [
        paired_difference(*(validity.pair_accuracy(metric(x), *preferences(200, people)) for x in right))[1]
        for people in (np.full(200, NOBODY), who)
    ]
    assert found[0] < 1e-6 and found[1] > 0.3


def test_a_gap_in_tau_c_matches_leaving_out_each_image():
    rng = np.random.default_rng(0)
    ratings, images = rng.integers(1, 5, 60).astype(float), np.arange(60) // 3
    values = ratings + rng.normal(size=(2, 60)) * [[1], [3]]
    judged = Judged(np.arange(60)[None], ratings, np.full(60, NOBODY))
    difference, p = paired_difference(*(validity.flat_tau_c(x, judged, images) for x in values))
    gap, *without = (
        np.subtract(*(stats.kendalltau(x[keep], ratings[keep], variant="c").statistic for x in values))
        for keep in (images != image for image in range(-1, 20))
    )
    assert difference.value == pytest.approx(gap)
    assert p == pytest.approx(2 * stats.t.sf(gap / np.sqrt(19 * np.var(without)), 19))


@pytest.mark.parametrize(("second", "expected"), [(1, 1), (0, stats.binomtest(5, 5).pvalue)])
def test_a_gap_that_never_varies_gets_a_sign_test(second, expected):
    answers = preferences(5, np.full(5, NOBODY))
    figures = (validity.pair_accuracy(metric(np.full(5, x)), *answers) for x in (1, second))
    assert paired_difference(*figures)[1] == pytest.approx(expected)


def test_a_metric_does_not_win_by_having_few_values():
    ratings, images = np.arange(40.0) % 4, np.arange(40) // 4
    judged = Judged(np.arange(40)[None], ratings, np.full(40, NOBODY))
    exact, halves = (validity.flat_tau_c(x, judged, images) for x in (ratings, ratings // 2))
    # Both have a τc of 1, but the second orders only four of the six pairs of ratings.
    assert (exact.value, halves.value) == pytest.approx((1, 1))
    assert paired_difference(exact, halves)[0].value == pytest.approx(2 / 6)


def test_images_count_as_fewer_when_one_has_most_answers():
    images = np.maximum(np.arange(200) // 10 - 12, 0)
    right = (np.random.default_rng(0).random((2, 200)) < [[0.8], [0.5]]).astype(float)
    pairs, _ = preferences(200, np.full(200, NOBODY))
    figures = [validity.pair_accuracy(metric(x), pairs, images.repeat(2)) for x in right]
    gaps = right[0] - right[1]
    error = np.sqrt(7 * np.var([gaps[images != image].mean() for image in range(8)]))
    # One has 130 answers, and seven have 10 each.
    freedom = 200**2 / (130**2 + 7 * 10**2) - 1
    assert paired_difference(*figures)[1] == pytest.approx(2 * stats.t.sf(gaps.mean() / error, freedom))
