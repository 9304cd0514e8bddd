"""How often a leaderboard names a false winner, how often its intervals hold the truth, and its power.

python -m benchmarks.leaderboards [STUDIES] [FIRST_SEED] [PATTERN_OF_DESIGNS]
"""

import re
import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.report.evidence import gather
from analysis.report.systems import Board, leaderboards
from benchmarks.system_studies import Design

compare, rate = partial(Design, "same_image"), partial(Design, "rating")
# Systems, annotators, images, answers a question, and the better system's lead.
DESIGNS = {
    "Ties: a third system that nobody judged": compare(3, 8, 60, 3, 0.6, identical=10, done_for_last=0),
    "Ties: a third system with a fifth judged": compare(3, 8, 60, 3, 0.6, identical=30, done_for_last=0.2),
    "Ties: 3 systems, a third done": compare(3, 8, 60, 3, 0.8, identical=30, done=1 / 3),
    "Own raters: 1 for each of 8 systems": rate(8, 1, 100, 1, 1.5, own_share=1),
    "Own raters: 3 for each of 8 systems": rate(8, 3, 50, 1, 2.5, own_share=1),
    "Own raters: 3 for each of 2 systems": rate(2, 3, 100, 3, 1.5, own_share=1),
    "Own raters: 90%, and one bridging rater": rate(4, 1, 100, 1, 1.5, own_share=0.9),
    "Own raters: half, beside 3 shared": rate(4, 3, 100, 1, 1.0, own_share=0.5),
    "Own raters: 1 for each pair of 4 systems": compare(4, 1, 60, 1, 2.0, taste=0.4, own_share=1),
    "Lopsided: 1 of 8 compares half": compare(3, 8, 100, 1, 1.0, taste=0.4, first_share=0.5),
    "2 compare 3 systems, tastes 0.4": compare(3, 2, 60, 2, 2.0, taste=0.4),
    "3 compare 2 systems, no tastes": compare(2, 3, 100, 3, 0.6),
    "3 compare 2 systems, tastes 0.3": compare(2, 3, 100, 3, 1.2, taste=0.3),
    "3 compare 5 systems, tastes 0.4": compare(5, 3, 30, 3, 1.5, taste=0.4),
    "3 compare 4 systems, tastes 0.5 for one": compare(4, 3, 40, 3, 1.5, taste=0.5, one_divides=True),
    "3 rate 8 systems, tastes 0.3": rate(8, 3, 40, 3, 1.2, taste=0.3),
    "3 rate 3 systems sparsely, tastes 0.5": rate(3, 3, 100, 1, 1.5, taste=0.5),
    "5 compare 4 systems, tastes 0.4": compare(4, 5, 40, 3, 1.0, taste=0.4),
    "5 rate 2 systems, tastes 0.2": rate(2, 5, 60, 5, 0.6, taste=0.2),
    "8 compare 2 systems, no tastes": compare(2, 8, 60, 8, 0.4),
    "8 compare 2 systems, tastes 0.3": compare(2, 8, 60, 8, 0.6, taste=0.3),
    "8 compare 5 systems, tastes 0.4": compare(5, 8, 30, 3, 0.9, taste=0.4),
    "8 rate 4 systems, tastes 0.2": rate(4, 8, 30, 8, 0.7, taste=0.2),
    "8 rate 3 systems sparsely, no tastes": rate(3, 8, 100, 1, 0.6),
    "30 compare 4 systems, tastes 0.3": compare(4, 30, 50, 3, 0.5, taste=0.3),
}


@dataclass(frozen=True)
class Outcome:
    """One study. Each list has an entry for each pair of systems that it applies to."""

    false_verdict: bool
    withheld: list[bool]
    covered: list[bool]
    found: list[bool]


def one_study(design: Design, lead: float, truth: np.ndarray, seed: int) -> Outcome:
    rows = design.rows(lead, np.random.default_rng([seed, lead > 0]))
    board = next(iter(leaderboards(gather(rows)).values()))
    assert isinstance(board, Board)
    not_judged = {design.systems - 1} if design.done_for_last == 0 else set()
    false_verdict, withheld, covered, found = False, [], [], []
    for pair in board.pairs:
        first, second = int(pair.first[1:]), int(pair.second[1:])
        gap, judged = truth[first] - truth[second], not not_judged & {first, second}
        false_verdict |= pair.significant and not (judged and gap > 1e-6)
        withheld.append(pair.ci95 is None)
        if pair.ci95:
            covered.append(pair.ci95[0] <= gap <= pair.ci95[1])
        if lead and {first, second} == {0, 1}:
            found.append(pair.significant and first == 0)
    return Outcome(false_verdict, withheld, covered, found)


def studies_of(design: Design, lead: float, seeds: range) -> list[Outcome]:
    truth = design.true_scores(lead)
    return [one_study(design, lead, truth, seed) for seed in seeds]


def _percent(shares: list[bool]) -> str:
    return f"{100 * np.mean(shares):.1f}" if shares else "–"


def main(studies: str = "500", first_seed: str = "10000", named: str = "") -> None:
    """Run each design with equal systems, and half as often with one that is better."""
    threadpool_limits(1)
    seeds = range(int(first_seed), int(first_seed) + int(studies))
    print("| % | False, equal | False, one better | Covered | Withheld | Power |\n" + "|---" * 6 + "|")
    for name, design in DESIGNS.items():
        if not re.search(named, name):
            continue
        equal, unequal = studies_of(design, 0, seeds), studies_of(design, design.lead, seeds[::2])
        cells = [
            [each.false_verdict for each in equal],
            [each.false_verdict for each in unequal],
            [covered for each in equal + unequal for covered in each.covered],
            [withheld for each in equal + unequal for withheld in each.withheld],
            [found for each in unequal for found in each.found],
        ]
        print(f"| {name} |", " | ".join(map(_percent, cells)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
