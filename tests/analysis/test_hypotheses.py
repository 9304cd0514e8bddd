"""The verdicts on time and reliability, in simulated studies whose truth is known."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.report.plain import plain
from analysis.stats import tie_free
from benchmarks import hypotheses
from benchmarks.hypotheses import PRESET
from benchmarks.two_tasks import World, crossed, rotation, separate_groups
from tests.analysis.reports import figures, reliability_figures
from tests.factories import command

IMAGES_DIFFER = World(image_sd=1.0, caption_sd=0.4)
LARGE = crossed(8, 600, both_captions=True)


def time_test(*study):
    return plain(hypotheses.time_test(*study))


def reliability_test(*study):
    test = hypotheses.reliability_test(*study)
    return plain(test) | {"like_for_like": test.like_for_like}


def has_verdict(test):
    return test["verdict"].startswith(("Shown", "Contradicted"))


def outcomes(first, second):
    cells = (3 * (first + 1) + second + 1).astype(int)
    return tie_free.Outcomes.of(np.bincount(cells, minlength=9).reshape(1, 3, 3).astype(float))


@pytest.mark.parametrize("least_gap", [0, 2])
@pytest.mark.parametrize(("noise", "width"), [(0.4, 1), (0.8, 0.3), (1.5, 2)])
def test_tie_free_kappa_is_the_agreement_on_what_people_saw(noise, width, least_gap):
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=100_000) + least_gap * rng.choice([-1, 1], 100_000)
    seen = rng.normal(gaps, noise, (2, len(gaps)))
    separation, expected = tie_free.separation(gaps), np.sign(seen).prod(0).mean()
    compared = outcomes(*np.sign(seen) * (np.abs(seen) > width))
    rated = outcomes(*np.sign(np.floor(rng.random(seen.shape) + seen / width)))
    assert tie_free.comparisons_kappa(compared, tie_free.on_all_pairs, separation) == pytest.approx(
        expected, abs=0.02
    )
    assert tie_free.ratings_kappa(rated, np.zeros(1), separation) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "world",
    [
        World(),
        IMAGES_DIFFER,
        World(cuts=(0, 0.9, 1.8)),
        World(tie_margin=0.5),
        World(caption_sd=0.3, least_gap=1),
    ],
)
def test_equal_noise_is_no_gain_even_in_a_large_study(world):
    test = reliability_test(LARGE, world, 0)
    assert test["like_for_like"].kappa_gain.value == pytest.approx(0, abs=0.05)
    assert not has_verdict(test)


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "Shown"), (2, "Contradicted")])
def test_the_gain_is_the_true_one(factor, verdict):
    world = World(comparing_noise=factor, noise_sd=0)
    test = reliability_test(LARGE, world, 0)
    assert test["like_for_like"].kappa_gain.value == pytest.approx(
        world.gain_in_kappa("same_image"), abs=0.04
    )
    assert test["verdict"].startswith(verdict)


def test_the_preset_shows_halved_noise_and_not_equal_noise():
    sharper = replace(IMAGES_DIFFER, comparing_noise=0.5)
    assert sum(reliability_test(PRESET, sharper, seed)["supported"] for seed in range(10)) >= 8
    assert sum(has_verdict(reliability_test(PRESET, IMAGES_DIFFER, seed)) for seed in range(10)) <= 1


@pytest.mark.parametrize("truth_error", [None, 0.5])
def test_captions_of_one_image_are_not_held_to_ratings_of_different_images(truth_error):
    design = rotation(18, sets=4, both_captions=False)
    test = reliability_test(design, replace(IMAGES_DIFFER, truth_error=truth_error), 0)
    assert test["verdict"].startswith("Not shown")
    assert "have both captions of each pair rated" in test["verdict"]
    assert test["like_for_like"].kappa_gain.ci95 is None


def test_tasks_on_unrelated_items_are_not_tested():
    rows = World().answers(crossed(8, 30), np.random.default_rng(0))
    rows = [row if row.item_b else row._replace(item_a=f"other {row.item_a}") for row in rows]
    test = reliability_figures(rows)
    assert test["verdict"].startswith("Not tested: the two tasks have different items")
    assert test["ties_dropped"]["kappa_gain"]["value"] is not None


def test_picked_pairs_are_not_matched_by_a_rough_truth():
    test = reliability_test(
        crossed(8, 100), World(least_gap=1.5, caption_sd=0.3, image_sd=0.5, truth_error=0.8), 0
    )
    assert test["verdict"].startswith("Not tested: the compared pairs were easier")


def test_two_people_a_task_are_not_tested():
    test = reliability_test(separate_groups(4, 50, both_captions=True), World(), 0)
    assert test["verdict"] == "Not tested: it needs 3 annotators or more in each task."


def test_one_rating_off_the_scales_points_moves_the_gain_little():
    rows = World(cuts=(0,)).answers(PRESET, np.random.default_rng(0))
    gains = [
        reliability_figures([rows[0]._replace(answer=first), *rows[1:]])["like_for_like"]
        for first in (1.0, 1.1)
    ]
    assert gains[0]["kappa_gain"]["value"] == pytest.approx(gains[1]["kappa_gain"]["value"], abs=0.02)


def test_times_that_only_spread_more_are_no_saving():
    test = time_test(crossed(30, 200), World(comparing_time_sd=0.6), 0)
    assert test["crossed_model"]["p_two_sided"] < 0.001
    assert not has_verdict(test)


def test_the_headline_saving_holds_for_new_questions():
    tests = [time_test(crossed(30, 10), World(seconds_saved=1), seed) for seed in range(40)]
    intervals = [
        map(float, re.search(r"interval: (\S+) to (\S+?)\)", each["verdict"]).groups()) for each in tests
    ]
    assert sum(low < 1 < high for low, high in intervals) >= 35
    assert sum(each["ci95"][0] < 1 < each["ci95"][1] for each in tests) < 30


def test_long_pauses_do_not_hide_a_saving():
    tests = [time_test(crossed(16, 60), World(seconds_saved=2.5, pauses=0.02), seed) for seed in range(10)]
    assert sum(each["supported"] for each in tests) >= 8 > sum(each["p_two_sided"] < 0.05 for each in tests)


def test_separate_groups_allow_for_their_own_speeds():
    assert (
        sum(has_verdict(time_test(separate_groups(12, 40), World(question_sd=0), seed)) for seed in range(40))
        <= 6
    )


def test_the_advised_size_has_the_power_that_it_promises():
    world, powers = World(seconds_saved=1), []
    for seed in range(30):
        test = time_test(crossed(8, 10), world, seed)
        people, questions = test["annotators_needed"], test["questions_needed"]
        error = np.sqrt(
            2 * (world.pace_sd**2 / people + world.question_sd**2 / questions + 0.4**2 / people / questions)
        )
        powers.append(stats.norm.cdf(np.log(9 / 8) / error - 2))
    assert 0.7 < np.mean(powers) < 0.9


def test_the_methods_say_what_the_verdicts_and_intervals_rest_on(write):
    text = figures(World().answers(PRESET, np.random.default_rng(0)))["methods"]["text"]
    for part in ("order-free α", "truncated at zero", "must agree", "if nobody could tie", "the same pairs"):
        assert part in text
    file = write("annotator,item_a,answer\np,x,1\nq,x,2\nr,x,")
    assert (
        "1 (the row has no answer)"
        in json.loads(command("analyze", file, "--format", "json"))["methods"]["text"]
    )
