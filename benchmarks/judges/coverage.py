"""How often the 95% intervals under the report's `judges` hold the truth, and how often a judge is called useless.

python -m benchmarks.judges.coverage [STUDIES_A_CASE] [FIRST_SEED]
"""

import sys
from collections import defaultdict

import numpy as np
from scipy import stats
from sklearn.metrics import cohen_kappa_score, f1_score

from analysis.report.evidence import gather
from analysis.report.judging.agreement import measure_agreement
from analysis.report.judging.chance import against_chance
from analysis.stats.estimates import Estimate
from analysis.stats.standing_in import position_bias
from annotation import vocabulary as words
from benchmarks.judges.studies import TASKS, Design, Study, answered, simulate

DESIGNS = {
    "8 people, 100 questions, 3 answers each": Design(),
    "30 people, 150 questions, 1 or 2 answers": Design(people=30, questions=150, answers=(1, 2)),
    "3 people, 30 questions": Design(people=3, questions=30),
    "2 people, 60 questions": Design(people=2, questions=60, answers=(2,), fixed=2),
    "1 of 12 people gives half the answers": Design(people=12, answers=(2,), has_heavy=True, fixed=1),
    "1 of 12 people gives a third": Design(people=12, has_heavy=True),
    "10 questions on each of 10 images": Design(per_image=10),
    "skewed answers, 60 questions": Design(questions=60, is_skewed=True),
    "near-perfect judge and people, 60 questions": Design(questions=60, noise=0.05, judge_noise=0.02),
    "constant judge, skewed answers, 60 questions": Design(questions=60, is_skewed=True, is_constant=True),
    "guessing judge, 60 questions": Design(questions=60, is_guessing=True),
}
COLUMNS = ("with_people", "judge_with_people", "between_people", "difference", "first_share")
_POPULATION = 100_000
#: Only its seed is used.
_EVIDENCE = gather([])

#: By column and figure.
Truth = dict[str, dict[str, float]]


def true_figures(design: Design, task: str) -> Truth:
    """Work out the figures with other libraries, on many questions that each have two people, fresh unless fixed."""
    who = np.arange(2 * _POPULATION)
    question, place = divmod(who, 2)
    who = np.where(place < design.fixed, place, who)
    study = answered(design, task, who, question, np.random.default_rng(0))
    partners = study.value[np.arange(len(who)) ^ 1]
    judge, people = _figures(task, study.judged[question], study.value), _figures(task, study.value, partners)
    truth = {"with_people": judge, "judge_with_people": judge, "between_people": people}
    truth["difference"] = {name: judge[name] - people[name] for name in judge}
    if task == words.SAME_IMAGE and study.judged.any():
        truth["first_share"] = {"first_share": _chose_first(study).mean()}
    return truth


def _figures(task: str, first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    first, second = first.ravel(), second.ravel()
    found = {"observed_agreement": np.mean(first == second)}
    if task == words.SPANS:
        return found | {"word_kappa": cohen_kappa_score(first, second), "word_f1": f1_score(first, second)}
    if task == words.RATING:
        found["quadratic_kappa"] = cohen_kappa_score(first, second, weights="quadratic", labels=range(1, 6))
        return found | {"spearman": stats.spearmanr(first, second).statistic if first.std() else np.nan}
    found["order_free_kappa"] = cohen_kappa_score(np.r_[first, -first], np.r_[second, -second])
    return found | {"agreement_ties_as_coin_tosses": np.mean(1 + first * second) / 2}


def measured(study: Study) -> tuple[list[tuple[str, str, Estimate]], bool]:
    """List the report's estimates by column and name, and say whether it calls the judge useless."""
    shared = study.shared_answers()
    on_all = measure_agreement(study.task, shared, _EVIDENCE, 1)
    on_same = measure_agreement(study.task, shared[shared.duplicated("key", keep=False)], _EVIDENCE, 2)
    columns = {"with_people": on_all.agreement.judge_with_people, **vars(on_same.agreement)}
    if study.task == words.SAME_IMAGE:
        columns["first_share"] = {"first_share": position_bias(_chose_first(study))[0]}
    habit = "one answer" if (study.judged == study.judged.flat[0]).all() else ""
    chance = against_chance(habit, len(study.judged), on_all.kappa, on_same.kappa_difference)
    estimates = [(column, name, each[name]) for column, each in columns.items() for name in each]
    return estimates, chance.useless


def _chose_first(study: Study) -> np.ndarray:
    return (study.judged == study.order)[study.judged != 0]


def design_row(design: Design, seeds: range) -> list[str]:
    """Give each column's lowest and highest coverage, over its figures and the tasks."""
    held: dict[tuple[str, str, str], list[bool]] = defaultdict(list)
    useless = []
    for task in TASKS:
        truth = true_figures(design, task)
        for seed in seeds:
            estimates, is_useless = measured(simulate(design, task, np.random.default_rng(seed)))
            useless.append(is_useless)
            for column, name, estimate in estimates:
                if estimate.ci95:
                    low, high = estimate.ci95
                    held[column, task, name].append(low - 1e-9 <= truth[column][name] <= high + 1e-9)
    shares = defaultdict(list)
    for (column, task, name), each in held.items():
        shares[column].append(100 * np.mean(each))
        print(f"{column}, {task}, {name}: {shares[column][-1]:.1f}% of {len(each)}", file=sys.stderr)
    return [*(_range(shares[column]) for column in COLUMNS), f"{100 * np.mean(useless):.1f}"]


def _range(shares: list[float]) -> str:
    return "–".join(dict.fromkeys((f"{min(shares):.0f}", f"{max(shares):.0f}"))) if shares else "–"


def main(studies: int = 200, first_seed: int = 10_000) -> None:
    print("| % of studies |", " | ".join(COLUMNS), "| Called useless |\n" + "|---" * (len(COLUMNS) + 2) + "|")
    for name, design in DESIGNS.items():
        cells = design_row(design, range(first_seed, first_seed + studies))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
