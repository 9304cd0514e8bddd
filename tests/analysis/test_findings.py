"""Studies with something planted in them, which the report must find."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from scipy import stats

from annotation.files.answers import AnswerRow
from jobs.errors import UserError
from tests.analysis.reports import duels, figures, ratings, reliability_figures, simulated, time_figures


def slowed(rows, factor):
    return [row if row.item_b else row._replace(seconds=row.seconds * factor) for row in rows]


def in_sequence(rows, comparisons_first):
    """Stamp the rows, so that these annotators compared first and the rest rated first."""
    start, stamped = datetime(2025, 1, 1, tzinfo=UTC), []
    for who, theirs in itertools.groupby(
        sorted(rows, key=lambda row: row.annotator), lambda row: row.annotator
    ):
        run = sorted(theirs, key=lambda row: bool(row.item_b) != (who in comparisons_first))
        stamped += [
            (at, row._replace(answered_at=(start + timedelta(minutes=at)).isoformat()))
            for at, row in enumerate(run)
        ]
    return stamped


@pytest.mark.parametrize(("factor", "verdict"), [(2, "Shown"), (0.5, "Contradicted"), (1, "Not shown")])
def test_a_saving_in_time(factor, verdict):
    test = time_figures(slowed(simulated(10, 30, 10), factor))
    assert (test["verdict"].partition(":")[0], test["supported"]) == (verdict, verdict == "Shown")
    low, high = test["crossed_model"]["time_ratio"]["ci95"]
    assert low < 1 / factor < high


def test_practice_is_told_from_a_real_saving():
    def practised(first):
        run = in_sequence(simulated(16, 30, 16), first)
        rows = [row._replace(seconds=row.seconds * (at + 1) ** -0.4) for at, row in run]
        return time_figures(rows)

    assert "same order" in practised(())["verdict"]
    test = practised([f"p{n}" for n in range(8)])
    assert not test["supported"]
    assert test["order"]["p_two_sided"] < 0.001 < 0.05 < test["first_blocks"]["p_two_sided"]
    assert test["practice"]["log_time_per_doubling"] == pytest.approx(-0.4 * np.log(2), abs=0.05)


def test_separate_groups_get_welchs_test():
    rows = [row for row in simulated(10, 12, 10) if bool(row.item_b) == (row.annotator < "p5")]
    means = [np.mean([row.seconds for row in rows if row.annotator == f"p{n}"]) for n in range(10)]
    test = time_figures(rows)
    assert test["design"] == "separate groups"
    assert test["p_two_sided"] == pytest.approx(stats.ttest_ind(means[5:], means[:5], equal_var=False).pvalue)


@pytest.mark.parametrize(("size", "method"), [((10, 150, 10), "averaged"), ((40, 900, 3), "pooled")])
def test_sharper_comparisons_are_shown_to_be_more_reliable(size, method):
    test = reliability_figures(simulated(*size, care=30))
    assert (test["supported"], test["method"].split()[0]) == (True, method)


def test_easy_comparisons_do_not_pass_for_reliable_ones():
    rows = [row for row in simulated(10, 150, 10) if not row.item_b or abs(row.truth_a - row.truth_b) > 1.8]
    test = reliability_figures(rows)
    assert test["ties_dropped"]["p_two_sided"] < 0.05
    assert not test["supported"]
    assert test["like_for_like"]["basis"] == "pairs with the same gaps in truth"


def test_a_lead_that_comes_from_length_goes_at_equal_length():
    rng, rows = np.random.default_rng(0), []
    for row in duels(*[("long", "short", "a")] * 600):
        a, b = int(rng.integers(40, 160)), int(rng.integers(20, 100))
        rows.append(
            row._replace(length_a=a, length_b=b, answer="a" if rng.random() < a**2 / (a**2 + b**2) else "b")
        )
    boards = figures(rows)["leaderboards"]
    assert [boards[name]["pairs"][0]["significant"] for name in ("comparisons", "length_controlled")] == [
        True,
        False,
    ]
    fixed = [row._replace(length_a=80, length_b=40) for row in rows]
    assert "cannot be told apart" in figures(fixed)["leaderboards"]["length_controlled"]["reason"]


def test_many_answers_on_few_images_do_not_make_a_difference_significant():
    rows = [
        row._replace(annotator=f"p{who}")
        for row in duels(*[("a", "b", answer) for answer in "aaaabb"])
        for who in range(50)
    ]
    assert not figures(rows)["leaderboards"]["comparisons"]["pairs"][0]["significant"]


def test_a_hasty_clicker_is_flagged_and_nobody_else():
    rng = np.random.default_rng(0)
    rows = [
        row._replace(
            seconds=0.6, answer=str(rng.choice(["a", "b"])) if row.item_b else float(rng.integers(1, 6))
        )
        if row.annotator == "p3"
        else row
        for row in simulated(10, 60, 10, care=2)
    ]
    quality = figures(rows)["quality"]
    for check in ("too_fast", "far_from_the_rest"):
        assert [each["annotator"] for each in quality[check]["annotators"]] == ["p3"]


def test_side_bias_ties_and_circles_are_counted():
    choices = {"p": ("xya", "yza", "xzb"), "q": ("xya", "yza", "xza"), "r": ("xya", "yzt", "xza")}
    rows = [
        AnswerRow(
            who, "cross_pair", a, b, "tie" if answer == "t" else answer, left_item=b if who == "r" else a
        )
        for who, theirs in choices.items()
        for a, b, answer in theirs
    ]
    checks = figures(rows)["quality"]["tasks"]["cross_pair"]
    assert {name: (figure["value"], figure["n"]) for name, figure in checks.items()} == {
        "left_share": (5 / 8, 8),
        "tie_rate": (pytest.approx(1 / 9), 9),
        "intransitive_triples": (1 / 2, 2),
    }


def test_what_is_left_out_changes_no_figure_and_is_named():
    rows = simulated()
    noise = ratings([1, 5] * 5)
    extra = [
        *(row._replace(annotator="hard", origin="active") for row in noise),
        *(row._replace(annotator="llm", annotator_kind="model") for row in noise),
        *(row._replace(annotator="rating_1", annotator_kind="unattributed") for row in noise),
        *(row._replace(annotator="out", excluded=True, exclusion_reason="Failed checks") for row in noise),
        *(row._replace(annotator="other", criterion="style") for row in noise),
    ]
    report = figures(rows + extra)
    assert report["tasks"] == figures(rows)["tasks"]
    assert list(report["answers"]["left_out"].values()) == [10] * 4
    assert report["quality"]["excluded_annotators"] == [
        {"annotator": "out", "answers": 10, "reason": "Failed checks"}
    ]
    assert "simulated" in report["cautions"][0]
    assert figures(rows + extra, criterion="style")["answers"]["used"] == 10
    with pytest.raises(UserError, match="criteria are: match, style"):
        figures(rows + extra, criterion="nope")


def test_a_sparse_study_has_alpha_and_says_why_it_has_no_kappa():
    task = figures(simulated(60, 100, 3))["tasks"]["rating"]
    assert task["krippendorff_alpha"]["ci95"][0] > 0.3
    assert task["between_annotators"]["cohen_kappa"]["reason"] == "no two annotators share 10 questions"


@pytest.mark.parametrize("answers", ["aab", "a"])
def test_a_newcomer_on_one_image_gets_no_test_and_costs_the_others_none(answers):
    rows = duels(*[("a", "b", answer) for answer in "aaab" * 20])
    rows += [duels(("new", "a", answer))[0]._replace(annotator=f"p{at}") for at, answer in enumerate(answers)]
    pairs = figures(rows)["leaderboards"]["comparisons"]["pairs"]
    assert [(pair["first"], pair["second"]) for pair in pairs if pair["p_holm"] is not None] == [("a", "b")]


def test_perfect_agreement_on_three_questions_proves_little():
    task = figures(ratings([1, 2, 3] * 30, [1, 2, 3]))["tasks"]["rating"]
    assert task["observed_agreement"]["ci95"] == pytest.approx([stats.binomtest(3, 3).proportion_ci().low, 1])


def test_two_people_in_both_groups_do_not_shrink_the_study_to_two():
    rows = [
        row
        for row in simulated(20, 12, 20)
        if row.annotator < "p10" or bool(row.item_b) == (row.annotator < "p2")
    ]
    test = time_figures(rows)
    assert (test["design"], test["annotators"]) == ("separate groups", 18)
    assert "leaves out 2 annotators" in test["verdict"]


def test_a_repeat_is_the_later_answer_whatever_the_row_order():
    first, second = (
        ratings(*two, answered_at=f"2025-01-0{day}")
        for day, two in ((1, [[1, 2]] * 2), (2, [[1, 2], [2, 1]]))
    )
    assert figures(second + first)["tasks"]["rating"]["krippendorff_alpha"]["value"] == 1


@pytest.mark.parametrize(("size", "cautions"), [((8, 10, 8), 4), ((8, 30, 8), 2), ((8, 80, 3), 1)])
def test_the_report_cautions_at_sizes_where_intervals_are_rough(size, cautions):
    # One caution is that the answers are simulated.
    found = [
        each for each in figures(simulated(*size))["cautions"] if size[1] == 10 or "rated items" not in each
    ]
    assert len(found) == cautions
