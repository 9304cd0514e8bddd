"""How often the alternative annotator test passes a judge that is just too poor, and one that has no noise.

python -m benchmarks.judges.false_passes [STUDIES_A_CASE] [FIRST_SEED]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from analysis.stats import alt_test
from analysis.stats.alt_test import DEFAULT_EPSILON, Leads, passes
from annotation import vocabulary as words
from benchmarks.judges.studies import Design, Study, answered, simulate

# People are alike, so that the judge is at the boundary against each of them but the careless.
_ALIKE = Design(people=3, variety=0)
DESIGNS = {
    "3 people, 30 questions": replace(_ALIKE, questions=30),
    "3 people, 100 questions": _ALIKE,
    "8 people, 200 questions, 3 answers each": replace(_ALIKE, people=8, questions=200),
    "2 people, 60 questions": replace(_ALIKE, people=2, questions=60, answers=(2,)),
    "only 1 of 12 has enough questions": replace(_ALIKE, people=12, questions=60, has_heavy=True),
    "1 of 3 answers at random": replace(_ALIKE, careless=1),
    "10 questions on each of 10 images": replace(_ALIKE, per_image=10),
    "30 questions on each of 10 images": replace(_ALIKE, questions=300, per_image=30),
    "skewed answers, 40 questions": replace(_ALIKE, questions=40, is_skewed=True),
    "3 near-perfect people, 30 questions": replace(_ALIKE, questions=30, noise=0.02),
    "2 near-perfect people, 30 questions": replace(_ALIKE, people=2, answers=(2,), questions=30, noise=0.02),
}
_LEADS = {words.RATING: alt_test.leads_on_ratings, words.SAME_IMAGE: alt_test.leads_on_choices}
_POPULATION = 100_000


def leads(study: Study) -> np.ndarray:
    return _LEADS[study.task](study.question, study.value, study.judged[study.question])


def at_the_boundary(design: Design, task: str) -> Design:
    """Give the judge the noise at which a careful person's mean lead is ε."""
    question, who = divmod(np.arange(_POPULATION * design.answers[0]), design.answers[0])

    def excess(noise: float) -> float:
        study = answered(
            replace(design, judge_noise=noise, per_image=1), task, who, question, np.random.default_rng(0)
        )
        return leads(study)[who >= design.careless].mean() - DEFAULT_EPSILON

    return replace(design, judge_noise=brentq(excess, 0.01, 10, xtol=1e-3))


def pass_rates(design: Design, task: str, seeds: range) -> str:
    """Give the share of studies that pass as published, and that pass the strict form too."""
    passed = []
    for seed in seeds:
        study = simulate(design, task, np.random.default_rng(seed))
        found = Leads.of(study.who, leads(study), study.image[study.question])
        published = passes(found.p_values(DEFAULT_EPSILON))
        passed.append((published, published and passes(found.strict_p_values(DEFAULT_EPSILON))))
    return " / ".join(f"{100 * share:.1f}" for share in np.mean(passed, axis=0))


def main(studies: int = 1000, first_seed: int = 10_000) -> None:
    seeds = range(first_seed, first_seed + studies)
    print("| % passed, as published / strictly | Boundary, ratings | Boundary, choices | No noise, ratings |")
    print("|---" * 4 + "|")
    for name, design in DESIGNS.items():
        cells = [pass_rates(at_the_boundary(design, task), task, seeds) for task in _LEADS]
        cells.append(pass_rates(replace(design, judge_noise=0), words.RATING, seeds))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
