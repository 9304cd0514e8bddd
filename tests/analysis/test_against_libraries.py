"""The same figures from scikit-learn, statsmodels, krippendorff, choix and scipy."""

import itertools

import choix
import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower, TTestPower

from analysis.report.evidence import gather
from analysis.stats.pooled import pooled_agreement
from analysis.stats.power import annotators_for_t_test
from analysis.stats.resampling import Jackknife
from tests.analysis.reports import figures, ratings, simulated, time_figures

SIZES = {"dense": (5, 30, 5), "gappy": (6, 40, 4)}


@pytest.fixture(scope="module", params=[(size, seed) for size in SIZES for seed in (1, 2)], ids=str)
def study(request):
    rows = simulated(*SIZES[request.param[0]], seed=request.param[1], ties=0.15)
    frame = pd.DataFrame(rows)
    frame["value"] = [{"a": 1, "tie": 0, "b": -1}.get(answer, answer) for answer in frame.answer]
    return rows, frame, figures(rows)


def matrix(frame, task):
    answers = frame[frame.task == task]
    return answers.pivot(index="item_a", columns="annotator", values="value").loc[answers.item_a.unique()]


def over_pairs(table, statistic):
    pairs = (table[[*two]].dropna().to_numpy().T for two in itertools.combinations(table, 2))
    return np.mean([statistic(*pair) for pair in pairs if pair.shape[1] >= 10])


def test_cohens_kappas_and_correlations(study):
    _, frame, report = study
    ours, table = report["tasks"]["rating"]["inter_rater"], matrix(frame, "rating")
    for name, statistic in {
        "cohen_kappa": cohen_kappa_score,
        "linear_kappa": lambda a, b: cohen_kappa_score(a, b, labels=range(1, 6), weights="linear"),
        "quadratic_kappa": lambda a, b: cohen_kappa_score(a, b, labels=range(1, 6), weights="quadratic"),
        "pearson": lambda a, b: stats.pearsonr(a, b)[0],
        "spearman": lambda a, b: stats.spearmanr(a, b)[0],
    }.items():
        assert ours[name]["value"] == pytest.approx(over_pairs(table, statistic)), name
    ours, table = report["tasks"]["same_image"]["between_annotators"], matrix(frame, "same_image")
    assert ours["cohen_kappa"]["value"] == pytest.approx(over_pairs(table, cohen_kappa_score))
    for name, weights in (("order_free_kappa", None), ("linear_kappa", "linear")):
        both_ways = over_pairs(
            table, lambda a, b, w=weights: cohen_kappa_score([*a, *-a], [*b, *-b], weights=w)
        )
        assert ours[name]["value"] == pytest.approx(both_ways)


def test_ratings_as_comparisons_under_both_tie_rules(study):
    _, frame, report = study

    def kappa(a, b, toss):
        signs = [
            (np.sign(a[i] - a[j]), np.sign(b[i] - b[j])) for i, j in itertools.combinations(range(len(a)), 2)
        ]
        options = {1: [1, 1], -1: [-1, -1], 0: [1, -1] if toss else []}
        return cohen_kappa_score(
            *zip(*[p for x, y in signs for p in itertools.product(options[x], options[y])], strict=True)
        )

    for key, toss in (("between_annotators", False), ("between_annotators_ties_as_coin_tosses", True)):
        expected = over_pairs(matrix(frame, "rating"), lambda a, b, toss=toss: kappa(a, b, toss))
        assert report["tasks"]["rating"][key]["cohen_kappa"]["value"] == pytest.approx(expected)


def test_fleiss_and_order_free_alpha(study):
    _, frame, report = study
    for task, ours in report["tasks"].items():
        table = np.array([row[~np.isnan(row)] for row in matrix(frame, task).to_numpy()])
        assert ours["fleiss_kappa"]["value"] == pytest.approx(fleiss_kappa(aggregate_raters(table)[0]))
    doubled = krippendorff.alpha(np.r_[table, -table].T, level_of_measurement="nominal")
    assert ours["order_free_alpha"]["value"] == pytest.approx(doubled)


def test_every_jackknife_row_is_the_librarys_alpha_without_those_answers(study):
    judgments = gather(study[0]).judgments("rating")
    ours, masks = pooled_agreement(judgments), np.hstack([*judgments.jackknife.masks()]).astype(bool)
    for row in range(0, masks.shape[1], 7):
        keep, table = masks[:, row], np.full((judgments.annotator.max() + 1, judgments.questions), np.nan)
        table[judgments.annotator[keep], judgments.question[keep]] = judgments.value[keep]
        for level in ("nominal", "ordinal", "interval"):
            assert ours[f"alpha_{level}"][row] == pytest.approx(
                krippendorff.alpha(table, level_of_measurement=level)
            )


def test_sums_and_masks_leave_out_the_same_answers():
    rng = np.random.default_rng(0)
    jackknife = Jackknife(rng.integers(5, size=50), rng.integers(9, size=(2, 50)))
    one, other, weights = *rng.integers(50, size=(2, 80)), rng.random(80)
    masks = np.hstack([*jackknife.masks()])
    expected = weights @ (masks[one] * masks[other])
    assert jackknife.sums(0 * one, 1, weights, (one, other))[:, 0] == pytest.approx(expected)


def test_bradley_terry_its_length_control_and_holm(study):
    _, frame, report = study
    duels = frame[frame.task == "same_image"]
    a, b = (duels[column].str[1].astype(int).to_numpy() for column in ("system_a", "system_b"))
    won, wins = (duels.value.to_numpy() + 1) / 2, np.zeros((4, 4))
    np.add.at(wins, (a, b), won)
    np.add.at(wins, (b, a), 1 - won)
    design = np.c_[(np.eye(4)[a] - np.eye(4)[b])[:, 1:], np.log2(duels.length_a / duels.length_b)]
    *gaps, slope = sm.GLM(won, design, family=sm.families.Binomial()).fit().params
    for name, expected in (
        ("comparisons", choix.ilsr_pairwise_dense(wins)),
        ("length_controlled", np.r_[0, gaps]),
    ):
        board = report["leaderboards"][name]
        scores = [each["score"] for each in sorted(board["systems"], key=lambda each: each["name"])]
        assert scores == pytest.approx(expected - expected.mean(), abs=1e-6)
    assert board["log_odds_per_doubling"]["value"] == pytest.approx(slope, abs=1e-6)
    adjusted = multipletests([pair["p_two_sided"] for pair in board["pairs"]], method="holm")[1]
    assert [pair["p_holm"] for pair in board["pairs"]] == pytest.approx(adjusted, abs=1e-8)


def test_mean_ratings_by_system_and_against_truth(study):
    _, frame, report = study
    items = frame[frame.task == "rating"].groupby(["system_a", "item_a"])[["value", "truth_a"]].mean()
    ours = {each["name"]: each["score"] for each in report["leaderboards"]["ratings"]["systems"]}
    assert ours == pytest.approx(items.groupby("system_a").value.mean().to_dict())
    spearman = report["tasks"]["rating"]["mean_against_truth"]["spearman"]["value"]
    assert spearman == pytest.approx(stats.spearmanr(items.value, items.truth_a)[0])


@pytest.mark.filterwarnings("ignore")
def test_the_crossed_model_is_close_to_reml():
    rows = simulated(8, 30, 4, seed=3)
    frame = pd.DataFrame(rows).assign(one=1)
    effects = {"who": "0 + C(annotator)", "what": "0 + C(item_a)"}
    fit = smf.mixedlm("np.log(seconds) ~ task", frame, groups="one", vc_formula=effects).fit()
    ours = time_figures(rows)["crossed_model"]
    assert np.log(ours["time_ratio"]["value"]) == pytest.approx(fit.fe_params.iloc[1], abs=0.005)
    assert ours["sd_of_log_time"]["residual"] == pytest.approx(fit.scale**0.5, abs=0.02)


def test_split_half_is_the_mean_over_real_splits():
    rng = np.random.default_rng(0)
    table = np.clip(np.rint(3 + rng.normal(size=(300, 1)) + rng.normal(size=(300, 4))), 1, 5)
    halves = (rng.permuted(table, axis=1).reshape(300, 2, 2).mean(2) for _ in range(200))
    r = np.mean([np.corrcoef(half.T)[0, 1] for half in halves])
    assert figures(ratings(*table.T))["tasks"]["rating"]["split_half"]["value"] == pytest.approx(
        2 * r / (1 + r), abs=0.003
    )


@pytest.mark.parametrize("effect", [0.2, 0.5, 1.0])
def test_annotators_needed(effect):
    goal = {"effect_size": effect, "alpha": 0.05, "power": 0.8}
    assert annotators_for_t_test(2 * effect, 2) == np.ceil(TTestPower().solve_power(**goal))
    assert annotators_for_t_test(2 * effect, 2, groups=2) == 2 * np.ceil(TTestIndPower().solve_power(**goal))
