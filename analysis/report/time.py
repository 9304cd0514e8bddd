"""Hypothesis 1: comparing is quicker than rating."""

from dataclasses import asdict
from typing import Any

from analysis.report.evidence import Evidence
from analysis.stats.timing import paired_time_test
from annotation.vocabulary import RATING


def time_hypothesis(evidence: Evidence, task: str) -> dict[str, Any]:
    rating, comparing = (
        evidence.of(each).groupby("who")["seconds"].mean().dropna() for each in (RATING, task)
    )
    both = rating.index.intersection(comparing.index)
    test = paired_time_test(rating[both].to_numpy(), comparing[both].to_numpy())
    quicker = (test.seconds_saved or 0) > 0
    verdict = "Not shown: the difference in time could be chance."
    if test.significant:
        verdict = "Shown: comparing was quicker." if quicker else "Contradicted: comparing was slower."
    elif test.reason:
        verdict = f"Not tested: {test.reason}."
    return {**asdict(test), "supported": test.significant and quicker, "verdict": verdict}
