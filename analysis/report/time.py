"""Hypothesis 1: comparing is quicker than rating.

The verdict rests on the crossed model of log time, which allows for the choice of questions and is little moved by
long pauses. The t-test on annotators' means is given as published, and decides only where nothing but means is known.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.evidence import Evidence
from analysis.report.prose import plural
from analysis.report.sizes import size_advice, size_figures, study_size
from analysis.stats.estimates import Estimate
from analysis.stats.power import Size, annotators_for_t_test, likely_variances, size_needed
from analysis.stats.timing import MeanTest, mean_seconds, paired_test, two_group_test
from analysis.stats.typical_times import TaskTimes, TypicalTimes, typical_times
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
    typical = _typical_times(evidence, timed, task, test)
    supported, verdict, needed = _conclusion(timed, test, typical, smallest_seconds, paired=paired)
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
        "rests_on_means": bool(test.sd) and not _per_answer(timed),
        "smallest_effect_of_interest": smallest_seconds,
        **size_figures(needed),
        "seconds_saved_on_new_questions": _over_questions(evidence, timed, task, test),
        "crossed_model": _crossed_figures(typical),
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


def _typical_times(evidence: Evidence, timed: pd.DataFrame, task: str, test: MeanTest) -> TypicalTimes | str:
    """Fit the crossed model, or say why it cannot be."""
    if test.mean is None or not _per_answer(timed):
        return test.reason or ONLY_MEANS
    timed = timed[timed["seconds"] > 0]
    rating, comparing = (timed[timed["task"] == each] for each in (RATING, task))
    if min(rating["who"].nunique(), comparing["who"].nunique()) < 2:
        return "it needs two annotators or more with times above zero in each task"
    if min(rating["key"].nunique(), comparing["key"].nunique()) < 2:
        return "it needs two questions or more in each task"
    rating_times, comparing_times = (
        TaskTimes(
            part["seconds"].to_numpy(),
            part["who"].to_numpy(),
            part["key"].to_numpy(),
            evidence.jackknife(part),
        )
        for part in (rating, comparing)
    )
    return typical_times(rating_times, comparing_times) or "the times do not vary"


def _crossed_figures(typical: TypicalTimes | str) -> dict[str, Any]:
    if isinstance(typical, str):
        undefined = Estimate.undefined(typical)
        return {
            "time_ratio": undefined,
            "seconds_saved": undefined,
            "saving_p_two_sided": None,
            "p_two_sided": None,
        }
    return {
        "time_ratio": typical.time_ratio,
        "seconds_saved": typical.seconds_saved,
        "saving_p_two_sided": typical.saving_p_two_sided,
        "p_two_sided": typical.p_two_sided,
        "sd_of_log_time": {
            "annotator": typical.fit.annotator_sd,
            "question": typical.fit.question_sd,
            "residual": typical.fit.residual_sd,
        },
    }


def _conclusion(
    timed: pd.DataFrame, test: MeanTest, typical: TypicalTimes | str, smallest_seconds: float, *, paired: bool
) -> tuple[bool, str, Size | None]:
    """Return whether the hypothesis is shown, the verdict, and the size that would detect the smallest saving."""
    only_means = not _per_answer(timed)
    if isinstance(typical, str) and not (only_means and test.sd):
        return False, f"Not tested: {test.reason or typical}.", None
    study = study_size(timed[timed["task"] == RATING], timed[timed["task"] != RATING])
    effect = f"a saving of {smallest_seconds:g} s"
    needed: Size | None
    if isinstance(typical, str):
        assert test.sd
        needed = replace(
            study, annotators=annotators_for_t_test(smallest_seconds, test.sd, groups=1 if paired else 2)
        )
        return *_means_verdict(test, size_advice(study, needed, effect)), needed
    needed = size_needed(
        smallest_seconds / typical.seconds, likely_variances(typical.log_mean_ratio, study), study
    )
    return *_typical_verdict(typical, size_advice(study, needed, effect)), needed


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


def _typical_verdict(typical: TypicalTimes, advice: str) -> tuple[bool, str]:
    saved = typical.seconds_saved
    assert saved.value is not None and saved.ci95
    found = (
        f"long pauses aside, comparing took {abs(saved.value):.2f} s {'less' if saved.value > 0 else 'more'} a "
        "question than rating (seconds saved on new questions and with new annotators, "
        f"95% interval: {saved.ci95[0]:.2f} to {saved.ci95[1]:.2f})"
    )
    return _verdict(found, saved.ci95, advice)


def _means_verdict(test: MeanTest, advice: str) -> tuple[bool, str]:
    """Give the verdict where only each annotator's mean time is known."""
    assert test.mean is not None and test.ci95
    found = (
        f"on these questions, comparing took {abs(test.mean):.2f} s {'less' if test.mean > 0 else 'more'} a question "
        f"than rating (seconds saved, 95% interval: {test.ci95[0]:.2f} to {test.ci95[1]:.2f})"
    )
    supported, verdict = _verdict(found, test.ci95, advice)
    return supported, f"{verdict} Other questions may differ: that cannot be allowed for, as {ONLY_MEANS}."


def _verdict(found: str, seconds_saved: tuple[float, float], advice: str) -> tuple[bool, str]:
    low, high = seconds_saved
    if low > 0:
        return True, f"Shown: {found}."
    if high < 0:
        return False, f"Contradicted: {found}."
    return False, f"Not shown: {found}, which could be chance. {advice}"
