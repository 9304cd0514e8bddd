"""Hypothesis 1: comparing is quicker than rating."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.evidence import Evidence
from analysis.report.prose import plural
from analysis.stats.crossed import fit_crossed
from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.power import POWER, annotators_for_t_test
from analysis.stats.timing import MeanTest, mean_seconds, paired_test, two_group_test
from annotation.vocabulary import RATING

NO_ORDER = "the order of the answers is unknown, as answered_at is missing or repeats"
ONLY_MEANS = "each annotator has one time for a whole task, not one for each answer"


def time_hypothesis(evidence: Evidence, task: str, smallest_seconds: float) -> dict[str, Any]:
    timed = pd.concat([evidence.of(RATING), evidence.of(task)]).dropna(subset="seconds")
    rating, comparing = _means(timed, RATING), _means(timed, task)
    saved = (rating - comparing).dropna()
    people = timed["who"].nunique()
    paired = len(saved) >= max(2, min(len(rating), len(comparing)) / 3)
    if paired:
        test, timed = paired_test(saved.to_numpy()), timed[timed["who"].isin(saved.index)]
    elif min(len(rating), len(comparing)) == 0:
        test = MeanTest(0, reason="one of the two tasks has no timed answers")
    else:
        test = two_group_test(rating.drop(saved.index).to_numpy(), comparing.drop(saved.index).to_numpy())
        timed = timed[~timed["who"].isin(saved.index)]
    crossed = _crossed_model(evidence, timed, task, test)
    needed = annotators_for_t_test(smallest_seconds, test.sd, groups=1 if paired else 2) if test.sd else None
    supported, verdict = _verdict(test, crossed, needed, smallest_seconds)
    checks = _order_checks(evidence, timed, task, saved if paired else saved[:0])
    if test.mean is not None and (unused := people - test.annotators):
        did = "only one task" if paired else "both tasks"
        verdict += f" It leaves out {plural(unused, 'annotator')} who did {did}."
    if supported and checks["order"].get("same_for_all"):
        verdict += " Everyone met the tasks in the same order, so practice or fatigue may explain it."
    return {
        "design": "paired" if paired else "separate groups",
        **_figures(test, "seconds_saved"),
        "wilcoxon_p_two_sided": test.wilcoxon_p_two_sided,
        "cohen_dz" if paired else "cohen_d": test.effect_size,
        "supported": supported,
        "verdict": verdict,
        "smallest_effect_of_interest": smallest_seconds,
        "annotators_needed": needed,
        "seconds_saved_on_new_questions": _over_questions(evidence, timed, task, test),
        "crossed_model": crossed,
        **checks,
    }


def _means(answers: pd.DataFrame, task: str) -> pd.Series:
    return answers[answers["task"] == task].groupby("who")["seconds"].mean()


def _figures(test: MeanTest, name: str) -> dict[str, Any]:
    figures = {"annotators": test.annotators, name: test.mean, "ci95": test.ci95, "t": test.t}
    return figures | {"p_two_sided": test.p_two_sided} | ({"reason": test.reason} if test.reason else {})


def _per_answer(timed: pd.DataFrame) -> bool:
    return bool((timed.groupby(["who", "task"])["seconds"].nunique() > 1).any())


def _over_questions(evidence: Evidence, timed: pd.DataFrame, task: str, test: MeanTest) -> Estimate:
    """The t interval holds for these questions. This one allows for their being a sample too."""
    if test.mean is None or not _per_answer(timed):
        return Estimate.undefined(test.reason or ONLY_MEANS)
    rating, comparing = (
        mean_seconds(part["who"].to_numpy(), part["seconds"].to_numpy(), evidence.jackknife(part))
        for part in (timed[timed["task"] == each] for each in (RATING, task))
    )
    return (rating - comparing).estimate(test.annotators, "annotators")


def _crossed_model(evidence: Evidence, timed: pd.DataFrame, task: str, test: MeanTest) -> dict[str, Any]:
    timed = timed[timed["seconds"] > 0]
    if test.mean is None or timed["task"].nunique() < 2 or not _per_answer(timed):
        return {"time_ratio": Estimate.undefined(test.reason or ONLY_MEANS), "p_two_sided": None}
    compared = (timed["task"] == task).to_numpy()
    fit = fit_crossed(
        np.log(timed["seconds"].to_numpy()), compared, timed["who"].to_numpy(), timed["key"].to_numpy()
    )
    comparing, rating = (
        fit.task_mean(rows, evidence.jackknife(timed[rows])) for rows in (compared, ~compared)
    )
    change = comparing - rating
    logs = change.estimate(len(timed), "answers")
    interval = tuple(np.exp(np.clip(logs.ci95, -50, 50)).tolist()) if logs.ci95 else None
    return {
        "time_ratio": replace(logs, value=float(np.exp(change.value)), ci95=interval),
        "p_two_sided": change.p_value(),
        "sd_of_log_time": {
            "annotator": fit.annotator_sd,
            "question": fit.question_sd,
            "residual": fit.residual_sd,
        },
    }


def _order_checks(evidence: Evidence, timed: pd.DataFrame, task: str, saved: pd.Series) -> dict[str, Any]:
    """Whether practice, or which task came first, could account for a saving."""
    if (
        timed.empty
        or (timed["answered_at"] == "").any()
        or timed.duplicated(["who", "answered_at"]).mean() > 0.1
    ):
        first = order = practice = MeanTest(0, reason=NO_ORDER if len(timed) else "no answer was timed")
        same = False
    else:
        timed = timed.join(evidence.run_order)
        opening = timed[timed["first_block"]]
        first = two_group_test(_means(opening, RATING).to_numpy(), _means(opening, task).to_numpy())
        began = timed.sort_values("position").groupby("who")["task"].first()[saved.index]
        order = two_group_test(saved[began == RATING].to_numpy(), saved[began == task].to_numpy())
        same = began.nunique() == 1
        if same:
            order = MeanTest(len(saved), reason="everyone met the tasks in the same order")
        practice = paired_test(_practice_slopes(timed[timed["seconds"] > 0]))
    return {
        "first_blocks": _figures(first, "seconds_saved"),
        "order": _figures(order, "extra_seconds_saved_if_rating_came_first") | {"same_for_all": same},
        "practice": _figures(practice, "log_time_per_doubling"),
    }


def _practice_slopes(timed: pd.DataFrame) -> np.ndarray:
    """Each annotator's slope of log time on log2 of the answers they had given, within tasks."""
    frame = timed[["who", "task"]].assign(x=np.log2(timed["position"] + 1.0), y=np.log(timed["seconds"]))
    centred = frame[["x", "y"]] - frame.groupby(["who", "task"])[["x", "y"]].transform("mean")
    sums = centred.mul(centred["x"], axis=0).groupby(frame["who"]).sum()
    sums = sums[sums["x"] > 1e-9]
    return (sums["y"] / sums["x"]).to_numpy()


def _verdict(
    test: MeanTest, crossed: dict[str, Any], needed: int | None, smallest: float
) -> tuple[bool, str]:
    if test.mean is None or test.ci95 is None or needed is None:
        return False, f"Not tested: {test.reason}."
    quicker = test.mean > 0
    found = (
        f"comparing took {abs(test.mean):.2f} s {'less' if quicker else 'more'} a question than rating "
        f"(seconds saved, 95% interval: {test.ci95[0]:.2f} to {test.ci95[1]:.2f})"
    )
    p_crossed = crossed["p_two_sided"]
    confirmed = p_crossed is None or (p_crossed < LEVEL and (crossed["time_ratio"].value < 1) == quicker)
    if test.significant and confirmed:
        return quicker, f"{'Shown' if quicker else 'Contradicted'}: {found}."
    power = f"{POWER:.0%} power to detect a saving of {smallest:g} s"
    size = f"About {needed:,} annotators would give {power}; this study had {test.annotators:,}."
    if not test.significant:
        if needed <= test.annotators:
            size = f"With {test.annotators:,} annotators the study had {power}, so more are not needed."
        return False, f"Not shown: {found}, which could be chance. {size}"
    why = "the choice of questions could explain it. More questions would settle it, and more annotators would not"
    if p_crossed < LEVEL:
        why = "typical times go the other way. Look for very long answers"
    return False, f"Not shown: {found}, but {why}."
