"""Hypothesis 1: comparing is quicker than rating.

The verdict rests on the crossed model of log time, which allows for the choice of questions and is little moved by
long pauses. The t-test on annotators' means is given as published, and decides only where nothing but means is known.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.report.evidence import Evidence
from analysis.report.plain import IfAny, Inline
from analysis.report.prose import plural
from analysis.report.verdicts import Outcome, Verdict, size_advice, study_size
from analysis.stats.estimates import Estimate
from analysis.stats.power import Size, annotators_for_t_test, likely_variances, size_needed
from analysis.stats.timing import MeanTest, one_sample_test, paired_test, two_group_test
from analysis.stats.typical_times import TaskTimes, TypicalTimes, typical_times
from annotation.vocabulary import RATING

NO_ORDER = "the order of the answers is unknown, as answered_at is missing or repeats"
SAME_ORDER = "Everyone met the tasks in the same order, so practice or fatigue may explain it."
ONLY_MEANS = "each annotator has one time for a whole task, not one for each answer"


@dataclass(frozen=True)
class MeanSaving:
    """The t-test on annotators' mean times."""

    test: MeanTest
    paired: bool

    def json_form(self) -> dict[str, object]:
        return {
            "design": "paired" if self.paired else "separate groups",
            **_keys(self.test, "seconds_saved"),
            "wilcoxon_p_two_sided": self.test.wilcoxon_p_two_sided,
            "cohen_dz" if self.paired else "cohen_d": self.test.effect_size,
        }


@dataclass(frozen=True)
class CrossedModel:
    time_ratio: Estimate
    seconds_saved: Estimate
    saving_p_two_sided: float | None = None
    p_two_sided: float | None = None
    sd_of_log_time: IfAny[dict[str, float]] = None


@dataclass(frozen=True)
class OrderChecks:
    first_blocks: MeanTest
    order: MeanTest
    practice: MeanTest
    same_order_for_all: bool = False

    def json_form(self) -> dict[str, object]:
        order = _keys(self.order, "extra_seconds_saved_if_rating_came_first")
        return {
            "first_blocks": _keys(self.first_blocks, "seconds_saved"),
            "order": order | {"same_for_all": self.same_order_for_all},
            "practice": _keys(self.practice, "log_time_per_doubling"),
        }


@dataclass(frozen=True)
class TimeHypothesis:
    mean_saving: Inline[MeanSaving]
    verdict: Inline[Verdict]
    rests_on_means: bool
    smallest_effect_of_interest: float
    annotators_needed: int | None
    questions_needed: int | None
    seconds_saved_on_new_questions: Estimate
    crossed_model: CrossedModel
    checks: Inline[OrderChecks]


def _keys(test: MeanTest, mean_key: str) -> dict[str, object]:
    keys = {"annotators": test.annotators, mean_key: test.mean, "ci95": test.ci95, "t": test.t}
    reason = {"reason": test.reason} if test.reason else {}
    return {**keys, "p_two_sided": test.p_two_sided, **reason}


def time_hypothesis(evidence: Evidence, task: str, smallest_seconds: float) -> TimeHypothesis:
    timed = pd.concat([evidence.tasks[RATING], evidence.tasks[task]])
    timed = timed[timed["seconds"].notna()]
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
    rated = timed["task"].to_numpy() == RATING
    ratings, comparisons = timed[rated], timed[~rated]
    only_means = not _per_answer(ratings) and not _per_answer(comparisons)
    typical: TypicalTimes | str = test.reason or ONLY_MEANS
    on_new_questions = Estimate.undefined(test.reason or ONLY_MEANS)
    if test.mean is not None and not only_means:
        typical = _typical_times(evidence, ratings, comparisons)
        # The t interval holds for these questions. This one allows for their being a sample too.
        saving = evidence.mean_seconds(ratings) - evidence.mean_seconds(comparisons)
        on_new_questions = saving.estimate(test.annotators, "annotators")
    rests_on_means, study = only_means and bool(test.sd), study_size(ratings, comparisons)
    if isinstance(typical, TypicalTimes):
        verdict, needed = _from_typical_times(typical, study, smallest_seconds)
    elif rests_on_means:
        verdict, needed = _from_means(test, study, smallest_seconds, groups=1 if paired else 2)
    else:
        verdict, needed = Verdict.not_tested(test.reason or typical), None
    checks = _order_checks(evidence, timed, task, saved if paired else saved[:0])
    if test.mean is not None and (unused := people - test.annotators):
        did = "only one task" if paired else "both tasks"
        verdict = verdict.adding(f"It leaves out {plural(unused, 'annotator')} who did {did}.")
    if verdict.outcome is Outcome.SHOWN and checks.same_order_for_all:
        verdict = verdict.adding(SAME_ORDER)
    return TimeHypothesis(
        mean_saving=MeanSaving(test, paired),
        verdict=verdict,
        rests_on_means=rests_on_means,
        smallest_effect_of_interest=smallest_seconds,
        annotators_needed=needed.annotators if needed else None,
        questions_needed=needed.questions if needed else None,
        seconds_saved_on_new_questions=on_new_questions,
        crossed_model=_crossed_model(typical),
        checks=checks,
    )


def _means(answers: pd.DataFrame, task: str) -> pd.Series:
    chosen = answers["task"].to_numpy() == task
    return answers["seconds"][chosen].groupby(answers["who"].to_numpy()[chosen]).mean()


def _per_answer(timed: pd.DataFrame) -> bool:
    """Say whether any annotator has two different times in one task's answers."""
    by_annotator = timed["seconds"].groupby(timed["who"].to_numpy())
    return bool((by_annotator.max() > by_annotator.min()).any())


def _typical_times(
    evidence: Evidence, ratings: pd.DataFrame, comparisons: pd.DataFrame
) -> TypicalTimes | str:
    """Fit the crossed model, or say why it cannot be."""
    tasks = [each[each["seconds"] > 0] for each in (ratings, comparisons)]
    if min(each["who"].nunique() for each in tasks) < 2:
        return "it needs two annotators or more with times above zero in each task"
    if min(each["key"].nunique() for each in tasks) < 2:
        return "it needs two questions or more in each task"

    def times(answers: pd.DataFrame) -> TaskTimes:
        seconds, who, key = (answers[name].to_numpy() for name in ("seconds", "who", "key"))
        return TaskTimes(seconds, who, key, evidence.jackknife(answers))

    return typical_times(*map(times, tasks)) or "the times do not vary"


def _crossed_model(typical: TypicalTimes | str) -> CrossedModel:
    if isinstance(typical, str):
        return CrossedModel(Estimate.undefined(typical), Estimate.undefined(typical))
    fit = typical.fit
    sd = {"annotator": fit.annotator_sd, "question": fit.question_sd, "residual": fit.residual_sd}
    return CrossedModel(
        typical.time_ratio, typical.seconds_saved, typical.saving_p_two_sided, typical.p_two_sided, sd
    )


def _order_checks(evidence: Evidence, timed: pd.DataFrame, task: str, saved: pd.Series) -> OrderChecks:
    """Test whether practice, or which task came first, could account for a saving."""
    undated = timed.empty or (timed["moment"] == 0).any()
    if undated or timed.duplicated(["who", "moment"]).mean() > 0.1:
        untested = MeanTest(0, reason=NO_ORDER if len(timed) else "no answer was timed")
        return OrderChecks(untested, untested, untested)
    timed = timed[["who", "task", "seconds"]].join(evidence.run_order)
    opening = timed[timed["first_block"]]
    first = two_group_test(_means(opening, RATING).to_numpy(), _means(opening, task).to_numpy())
    began = timed.sort_values("position").groupby("who")["task"].first()[saved.index]
    order = two_group_test(saved[began == RATING].to_numpy(), saved[began == task].to_numpy())
    if same := began.nunique() == 1:
        order = MeanTest(len(saved), reason="everyone met the tasks in the same order")
    return OrderChecks(first, order, one_sample_test(_practice_slopes(timed[timed["seconds"] > 0])), same)


def _practice_slopes(timed: pd.DataFrame) -> np.ndarray:
    """Fit each annotator's slope of log time on log2 of the answers they had given, within tasks."""
    who = timed["who"].to_numpy()
    logs = pd.DataFrame(np.c_[np.log2(timed["position"] + 1.0), np.log(timed["seconds"])])
    centred = (logs - logs.groupby([who, timed["task"].to_numpy()]).transform("mean")).to_numpy()
    squares, products = pd.DataFrame(centred * centred[:, :1]).groupby(who).sum().to_numpy().T
    return products[squares > 1e-9] / squares[squares > 1e-9]


def _from_typical_times(typical: TypicalTimes, study: Size, smallest: float) -> tuple[Verdict, Size | None]:
    """Give the crossed model's verdict, and the size that would detect the smallest saving."""
    needed = size_needed(smallest / typical.seconds, likely_variances(typical.log_mean_ratio, study), study)
    advice = size_advice(study, needed, f"a saving of {smallest:g} s")
    figure = "seconds saved on new questions and with new annotators"
    return _verdict(typical.seconds_saved, "long pauses aside", figure, advice), needed


def _from_means(test: MeanTest, study: Size, smallest: float, groups: int) -> tuple[Verdict, Size | None]:
    """Give the verdict and the size needed where only each annotator's mean time is known."""
    assert test.sd
    needed = replace(study, annotators=annotators_for_t_test(smallest, test.sd, groups=groups))
    advice = size_advice(study, needed, f"a saving of {smallest:g} s")
    verdict = _verdict(test.estimate, "on these questions", "seconds saved", advice)
    return verdict.adding(f"Other questions may differ: that cannot be allowed for, as {ONLY_MEANS}."), needed


def _verdict(saved: Estimate, scope: str, figure: str, advice: str) -> Verdict:
    assert saved.value is not None and saved.ci95
    low, high = saved.ci95
    found = (
        f"{scope}, comparing took {abs(saved.value):.2f} s {'less' if saved.value > 0 else 'more'} a question "
        f"than rating ({figure}, 95% interval: {low:.2f} to {high:.2f})"
    )
    if low > 0:
        return Verdict(Outcome.SHOWN, f"{found}.")
    if high < 0:
        return Verdict(Outcome.CONTRADICTED, f"{found}.")
    return Verdict(Outcome.NOT_SHOWN, f"{found}, which could be chance. {advice}")
