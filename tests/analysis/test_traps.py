"""Inputs that public libraries have got wrong, each with others of its kind."""

import json
import math
from types import SimpleNamespace

import pytest

from analysis.report.agreement import task_statistics
from analysis.report.evidence import gather
from analysis.report.judges import judges
from annotation.files.answers import AnswerRow
from annotation.task_types import TASK_TYPES
from tests.analysis.reports import duels, figures, ratings
from tests.factories import command


@pytest.mark.parametrize("answer", [3.0, 0.1, "a", "tie"])
def test_one_label_for_everything_leaves_kappa_undefined(answer):
    compared = isinstance(answer, str)
    name = "cross_pair" if compared else "rating"
    rows = [AnswerRow(who, name, f"x{n}", f"y{n}" * compared, answer) for who in "pq" for n in range(12)]
    task = figures(rows)["tasks"][name]
    between = task["between_annotators" if compared else "inter_rater"]
    assert between["observed_agreement"]["value"] == task["observed_agreement"]["value"] == 1
    for figure in (between["cohen_kappa"], task["krippendorff_alpha"], task["fleiss_kappa"]):
        assert (figure["value"], figure["reason"]) == (None, "the same answer was always given")


@pytest.mark.parametrize(("shift", "scale"), [(0, (1, 5)), (0, (1, 9)), (-3, (-2, 2)), (0, None)])
def test_unused_points_count_in_weighted_kappa(shift, scale):
    # Three times over, since a pair of annotators needs ten questions. That leaves κ as it is.
    columns = ([value + shift for value in column] * 3 for column in ([1, 2, 5, 5], [2, 1, 5, 2]))
    between = figures(ratings(*columns), scale=scale)["tasks"]["rating"]["inter_rater"]
    assert between["quadratic_kappa"]["value"] == pytest.approx(0.5417, abs=1e-4)
    assert between["linear_kappa"]["value"] == pytest.approx(1 - (5 / 4) / (30 / 16))


@pytest.mark.parametrize("items", [4, 40])
def test_skew_gives_alpha_zero_beside_high_agreement_and_a_note(items):
    task = figures(ratings([1] * items, [1] * (items - 1) + [2]))["tasks"]["rating"]
    assert task["krippendorff_alpha"]["value"] == 0
    assert task["observed_agreement"]["value"] == pytest.approx(1 - 1 / items)
    assert "skewed" in task["krippendorff_alpha"]["note"]


@pytest.mark.parametrize("blank", ["", "NA", "None", "nan", "N/A", "NULL", " "])
def test_a_missing_answer_is_no_category(write, blank):
    lines = ["annotator,item_a,item_b,answer", "p,1,,1", "q,1,,1", "p,2,,2", "q,2,,2", "p,1,2,a", "q,1,2,a"]
    long = write("\n".join([*lines, f"r,1,,{blank}", f"r,1,2,{blank}"]))
    wide = write(f"rating_1,rating_2,rating_3\n1,1,{blank}\n{blank},2,2", "wide.csv")
    for file, used in ((long, 6), (wide, 4)):
        report = json.loads(command("analyze", file, "--format", "json"))
        assert (report["answers"]["used"], report["tasks"]["rating"]["krippendorff_alpha"]["value"]) == (
            used,
            1,
        )


@pytest.mark.parametrize("loner", [None, 1])
def test_fleiss_kappa_with_unequal_numbers_of_raters(loner):
    rows = ratings([2, 1, loner], [2, 1, None], [2, None, None])
    assert figures(rows)["tasks"]["rating"]["fleiss_kappa"]["value"] == 1


@pytest.mark.parametrize("offset", [0, 1000])
def test_float_error_does_not_break_wilcoxons_ties(offset):
    rows = []
    for who, (rating, comparing) in enumerate(zip([0.4, 0.2, 0.5, 0.9], [0.3, 0.3, 0.3, 0.6], strict=True)):
        rows.append(AnswerRow(f"p{who}", "rating", "x", "", 3.0, seconds=rating + offset))
        rows.append(AnswerRow(f"p{who}", "cross_pair", "x", "y", "a", seconds=comparing + offset))
    assert figures(rows)["time_hypothesis"]["cross_pair"]["wilcoxon_p_two_sided"] == 0.375


@pytest.mark.parametrize("times", [1, 200])
def test_a_chain_of_wins_has_finite_ordered_scores_through_a_stated_prior(times):
    report = figures(duels(*[("a", "b", "a"), ("c", "b", "b")] * times))
    a, b, c = report["systems"]
    assert (a["name"], b["name"], c["name"]) == ("a", "b", "c")
    assert 20 > a["score"] > b["score"] > c["score"] > -20
    assert any("prior" in note for note in report["leaderboards"]["comparisons"]["notes"])
    assert "prior" in report["methods"]["text"]


@pytest.mark.parametrize(("wins", "ties", "odds"), [(1, 1, 3), (3, 2, 4), (0, 2, 1)])
def test_a_tie_is_half_a_win(wins, ties, odds):
    report = figures(duels(*[("a", "b", "a")] * wins, *[("b", "a", "tie")] * ties))
    [pair] = report["leaderboards"]["comparisons"]["pairs"]
    assert pair["difference"] == pytest.approx(math.log(odds), abs=1e-8)
    assert (pair["wins"], pair["ties"], pair["losses"]) == (wins, ties, 0)


def test_a_task_that_neither_rates_nor_compares_is_not_analysed_as_either(monkeypatch):
    monkeypatch.setitem(TASK_TYPES, "marking", SimpleNamespace(compares=False))
    with pytest.raises(NotImplementedError, match="marking"):
        task_statistics(gather(ratings([1, 2])), "marking")


def test_a_models_answers_to_such_a_task_are_not_analysed_as_ratings(monkeypatch):
    monkeypatch.setitem(TASK_TYPES, "marking", SimpleNamespace(compares=False))
    monkeypatch.setattr("analysis.report.judges.TASKS", tuple(TASK_TYPES))
    marks = [row._replace(task="marking") for row in ratings([1, 2], annotator_kind="model", origin="fixed")]
    with pytest.raises(NotImplementedError, match="marking"):
        judges(marks, gather(ratings([1, 2])))


def test_groups_that_never_met_are_not_comparable():
    board = figures(duels(*[(a, b, answer) for a, b in ("ab", "cd") for answer in "aaabb"]))["leaderboards"][
        "comparisons"
    ]
    assert [(each["name"], each["group"]) for each in board["systems"]] == [
        ("a", 1),
        ("b", 1),
        ("c", 2),
        ("d", 2),
    ]
    assert board["systems"][2]["score"] == pytest.approx(math.log(3 / 2) / 2)
    apart = [pair for pair in board["pairs"] if not pair["comparable"]]
    assert len(apart) == 4
    assert all(pair["difference"] is None and "not comparable" in pair["reason"] for pair in apart)
