"""The tests of one metric against another, as sentences and tables."""

from dataclasses import replace

from analysis.report.document import Block, Cell, Footnotes, Paragraph, Section, Table, number, p_value
from analysis.report.prose import listed
from analysis.stats.estimates import Estimate
from captioning.metrics.stored import MetricFigures, MetricsResult, MetricTest

#: For each figure, the answers that it is on, and its own name.
FIGURES = {
    "tau_c_flat": ("ratings", "Flat τc"),
    "same_image_accuracy": ("comparisons on one image", "Accuracy"),
    "cross_pair_accuracy": ("comparisons across images", "Accuracy"),
    "system_pearson_ratings": ("systems' mean ratings", "r"),
    "system_pearson_comparisons": ("systems' wins", "r"),
}
_MOST_NAMED = 4


def best_first(metrics: list[MetricFigures], figure: str) -> list[MetricFigures]:
    """Order the metrics by their figure, with those that lack it last."""
    values = {metric.name: metric.details[figure].value for metric in metrics}
    return sorted(metrics, key=lambda metric: (values[metric.name] is None, -(values[metric.name] or 0)))


def _ranked(metrics: list[MetricFigures], figure: str) -> list[MetricFigures]:
    return [metric for metric in best_first(metrics, figure) if metric.details[figure].value is not None]


def _beaten(name: str, tests: list[MetricTest]) -> set[str]:
    return {test.second for test in tests if test.first == name and test.significant}


def conclusion(figure: str, metrics: list[MetricFigures], tests: list[MetricTest]) -> str:
    """Say in a sentence which metric leads, and whether its lead is shown."""
    leader, *others = (metric.name for metric in _ranked(metrics, figure))
    start, beaten = f"On {FIGURES[figure][0]}, {leader}", _beaten(leader, tests)
    level = [name for name in others if name not in beaten]
    if all(test.p is None for test in tests):
        return f"{start} has the highest figure, but there are too few answers to test it."
    if not level:
        return f"{start} agrees with people better than every other metric."
    if not beaten:
        return f"{start} has the highest figure, but is not shown to agree with people better than any other metric."
    rivals = listed(level) if len(level) <= _MOST_NAMED else f"the other {len(level)}"
    return (
        f"{start} agrees with people better than {len(beaten)} of the {len(others)} other metrics, but is not shown "
        f"to beat {rivals}."
    )


def tests_section(result: MetricsResult) -> Section:
    blocks: list[Block] = []
    for figure in (figure for figure in FIGURES if figure in result.tests):
        blocks += [Paragraph(result.tests[figure].conclusion), _table(result, figure)]
    method = (
        "Each test is paired on the answers that both metrics cover, with a jackknife over images and annotators. "
        "A gap's interval is for that pair alone, while p has Holm's correction over every pair of metrics, and "
        "“shown” means p < 0.05. A gap that is not shown may still be real. The JSON has every pair."
    )
    return Section("Is one metric better than another?", [*blocks, Paragraph(method, "quiet")])


def _table(result: MetricsResult, figure: str) -> Table:
    ranked, tests = _ranked(result.every_metric, figure), result.tests[figure].pairs
    names, footnotes = [metric.name for metric in ranked], Footnotes()
    against_leader = {
        name: test
        for test in tests
        for name in (test.first, test.second)
        if names[0] in (test.first, test.second)
    }
    rows: list[list[Cell]] = []
    for metric in ranked:
        gap: list[Cell] = ["", ""]
        if metric.name != names[0]:
            test = against_leader[metric.name]
            gap = [footnotes.cell(_lead_of(names[0], test)), p_value(test.p_holm)]
        beaten = _briefly(_beaten(metric.name, tests), names)
        rows.append([metric.name, number(metric.details[figure].value), *gap, beaten])
    answers, statistic = FIGURES[figure]
    headers = ["Metric", statistic, "Behind the first by", "p (Holm)", "Shown better than"]
    return Table(f"Paired tests on {answers}", headers, rows, footnotes.notes, detail=True)


def _lead_of(name: str, test: MetricTest) -> Estimate:
    """Turn the difference round if need be: on the answers that two metrics share, their order may change."""
    gap = test.difference
    if test.first == name or gap.value is None:
        return gap
    return replace(gap, value=-gap.value, ci95=(-gap.ci95[1], -gap.ci95[0]) if gap.ci95 else None)


def _briefly(beaten: set[str], ranked: list[str]) -> str:
    """List the beaten metrics, with those that end the table as one."""
    tail = len(ranked)
    while tail and ranked[tail - 1] in beaten:
        tail -= 1
    if len(ranked) - tail < 3:
        return ", ".join(name for name in ranked if name in beaten)
    return ", ".join([*(name for name in ranked[:tail] if name in beaten), f"{ranked[tail]} and all below"])
