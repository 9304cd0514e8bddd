"""Could the model replace an annotator? The alternative annotator test's figures, and its answer in a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.report.evidence import NOT_PEOPLE, independent_units
from analysis.report.judging.agreement import leads
from analysis.report.judging.chance import AgainstChance
from analysis.report.prose import listed, plural
from analysis.stats.alt_test import EPSILONS, MIN_QUESTIONS, Leads, judge_wins, passes
from annotation.vocabulary import SIMULATED, UNATTRIBUTED

#: What the test's authors advise.
_ADVISED_PEOPLE = 3
_USELESS = "It could not replace an annotator: it is useless, because {}."


@dataclass(frozen=True)
class PersonTest:
    annotator: str
    questions: int
    #: The shares of questions on which the model did at least as well as this person, and the reverse.
    advantage_probability: float
    person_advantage_probability: float
    p_one_sided: float
    judge_wins: bool


@dataclass(frozen=True)
class AtEpsilon:
    epsilon: float
    winning_rate: float
    passed: bool
    #: By `Leads.strict_p_values`.
    passed_strictly: bool


@dataclass(frozen=True)
class AltTest:
    #: These three are as the test's authors define them. They are None if there is no test, and `reason` says why.
    winning_rate: float | None
    advantage_probability: float | None
    passed: bool | None
    epsilon: float
    #: Whether it passed, and nothing casts doubt on that.
    could_replace: bool
    sentence: str
    people_with_too_few_questions: int
    people: list[PersonTest] = field(default_factory=list)
    by_epsilon: list[AtEpsilon] = field(default_factory=list)
    #: What keeps a pass from meaning that it could replace an annotator, as clauses.
    doubts: list[str] = field(default_factory=list)
    reason: str = ""


def alt_test(
    task: str, shared: pd.DataFrame, names: list[str], epsilon: float, chance: AgainstChance
) -> AltTest:
    """Test on people's answers to the questions that the model answered. `names` are the evidence's."""
    twice = shared[shared.duplicated("key", keep=False)]
    # An answer from no known person stands among the others, but has nobody to test.
    is_persons = (twice["annotator_kind"] != UNATTRIBUTED).to_numpy(bool)
    who = twice["who"].to_numpy(int)[is_persons]
    people = shared.loc[shared["annotator_kind"] != UNATTRIBUTED, "who"].nunique()
    if (most := int(np.bincount(who).max(initial=0))) < MIN_QUESTIONS:
        return _untested(epsilon, people, _obstacle(len(shared), people, most), chance)
    found = Leads.of(who, leads(task, twice)[is_persons], independent_units(twice)[is_persons])
    by_epsilon = {each: _at_epsilon(found, each) for each in sorted({epsilon, *EPSILONS})}
    own, tests = by_epsilon[epsilon], _person_tests(found, names, epsilon)
    doubts = [*_doubts(own, len(tests), chance, (twice["annotator_kind"] == SIMULATED).any())]
    result = _result(own, tests, people - len(tests))
    return AltTest(
        winning_rate=own.winning_rate,
        advantage_probability=float(found.judge_advantage.mean()),
        passed=own.passed,
        epsilon=epsilon,
        could_replace=own.passed and not doubts,
        sentence=_sentence(own, result, doubts, chance, [*by_epsilon.values()]),
        people_with_too_few_questions=people - len(tests),
        people=tests,
        by_epsilon=[*by_epsilon.values()],
        doubts=doubts if own.passed else [],
    )


def _at_epsilon(found: Leads, epsilon: float) -> AtEpsilon:
    p_values = found.p_values(epsilon)
    rate, passed = float(judge_wins(p_values).mean()), passes(p_values)
    return AtEpsilon(epsilon, rate, passed, passed and passes(found.strict_p_values(epsilon)))


def _person_tests(found: Leads, names: list[str], epsilon: float) -> list[PersonTest]:
    p_values = found.p_values(epsilon)
    columns = (found.questions, found.judge_advantage, found.person_advantage, p_values, judge_wins(p_values))
    rows = zip(found.who, *(each.tolist() for each in columns), strict=True)
    return [PersonTest(names[who], *figures) for who, *figures in rows]


def _obstacle(answers: int, people: int, most: int) -> str:
    """Say why there is no test, and what would make one possible. `most` is the most questions that anyone has."""
    needed = f"have {_ADVISED_PEOPLE} people and the model answer the same {MIN_QUESTIONS} questions or more"
    if not answers:
        return f"none of its questions has an answer from people that counts; {needed}"
    if not people:
        return f"{NOT_PEOPLE}; give each answer its annotator, or {needed}"
    if not most:
        return f"none of its questions was answered by two people; {needed}"
    return (
        f"nobody shares more than {plural(most, 'question')} with both the model and another person, and a person "
        f"needs {MIN_QUESTIONS}; {needed}"
    )


def _untested(epsilon: float, people: int, reason: str, chance: AgainstChance) -> AltTest:
    sentence = f"Whether it could replace an annotator cannot be tested, because {reason}."
    if chance.useless:
        sentence = _USELESS.format(chance.reason)
    return AltTest(None, None, None, epsilon, False, sentence, people, reason=reason)


def _doubts(own: AtEpsilon, tested: int, chance: AgainstChance, is_simulated: bool) -> Iterator[str]:
    """List what keeps a pass from meaning that the model could replace an annotator."""
    if not chance.better:
        yield chance.reason
    if not own.passed_strictly:
        yield "it needs more questions or images to pass the test's strict form"
    if tested < _ADVISED_PEOPLE:
        yield f"the test's authors advise {_ADVISED_PEOPLE} people or more"
    if is_simulated:
        yield "people's answers include simulated ones"


def _result(own: AtEpsilon, tests: list[PersonTest], untested: int) -> str:
    wins = sum(each.judge_wins for each in tests)
    others = f"; {untested:,} more had too few questions" if untested else ""
    return (
        f"it {'passes' if own.passed else 'fails'} the alternative annotator test at ε = {own.epsilon:g} (it wins "
        f"against {wins:,} of {plural(len(tests), 'annotator')}, and needs half{others})"
    )


def _sentence(
    own: AtEpsilon, result: str, doubts: list[str], chance: AgainstChance, by_epsilon: list[AtEpsilon]
) -> str:
    if chance.useless:
        return _USELESS.format(f"{chance.reason}, even though {result}" if own.passed else chance.reason)
    if own.passed and doubts:
        return f"It is not yet clear that it could replace an annotator: {result}, but {listed(doubts)}."
    if own.passed:
        failed = [each.epsilon for each in by_epsilon if not each.passed]
        change = f", though it would fail at ε = {max(failed):g}" if failed else ""
        return f"It could replace an annotator: {result}{change}."
    passed = [each.epsilon for each in by_epsilon if each.passed]
    change = f", though it would pass at ε = {min(passed):g}" if passed else ""
    if passed and not chance.better:
        change += f" even though {chance.reason}"
    return f"It is not shown that it could replace an annotator: {result}{change}."
