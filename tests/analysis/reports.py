import json

import numpy as np

from analysis.report.agreement import task_statistics
from analysis.report.assembly import Options, build_report
from analysis.report.evidence import gather
from analysis.report.formats.json import write_json
from analysis.report.plain import plain
from analysis.report.reliability import reliability_hypothesis
from analysis.report.time import time_hypothesis
from annotation.files.answers import AnswerRow
from benchmarks import crowds


def report(rows, **options):
    return build_report("Trial", rows, Options(**options))


def figures(rows, **options):
    return json.loads(write_json(report(rows, **options)))


def time_figures(rows):
    """Hypothesis 1 on same-image comparisons, without the rest of the report."""
    return plain(time_hypothesis(gather(rows), "same_image", Options.smallest_seconds))


def reliability_figures(rows):
    """Hypothesis 2, likewise."""
    evidence = gather(rows)
    tasks = (task_statistics(evidence, task) for task in ("rating", "same_image"))
    return plain(reliability_hypothesis(*tasks, Options.smallest_kappa))


def ratings(*columns, **details):
    """One list of ratings for each annotator; None where they gave none."""
    return [
        AnswerRow(f"p{who}", "rating", f"x{item}", "", float(value), **details)
        for who, column in enumerate(columns)
        for item, value in enumerate(column)
        if value is not None
    ]


def duels(*results):
    """Each result is (first system, second system, answer), on an image of its own."""
    return [
        AnswerRow(f"p{at % 7}", "same_image", f"{a}{at}", f"{b}{at}", answer)._replace(
            system_a=a, system_b=b, image_a=str(at), image_b=str(at)
        )
        for at, (a, b, answer) in enumerate(results)
    ]


def simulated(annotators=6, questions=20, each=6, seed=0, care=1.0, ties=0.0):
    rng = np.random.default_rng(seed)
    rows, _ = crowds.study(annotators, questions, each, care, rng)
    return [row._replace(answer="tie") if row.item_b and rng.random() < ties else row for row in rows]


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return [(path, tree)]
    return [leaf for key, branch in tree.items() for leaf in leaves(branch, (*path, key))]
