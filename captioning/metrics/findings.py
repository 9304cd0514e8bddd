"""A run's figures as sections, for the page and for the command."""

from analysis.report.document import Block, Cell, Footnotes, Paragraph, Section, Table, count
from analysis.report.prose import listed, sentence
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE
from captioning.metrics.paired_findings import best_first, tests_section
from captioning.metrics.stored import MetricsResult
from captioning.metrics.system_findings import system_blocks

BY_ITEM = {
    RATING: ("tau_c_flat", "Ratings: flat τc", "Flat τc is Kendall's τc with every single rating as a case."),
    SAME_IMAGE: ("same_image_accuracy", "Same image: accuracy", ""),
    CROSS_PAIR: ("cross_pair_accuracy", "Two images: accuracy", ""),
}
ACCURACY = "Accuracy leaves out people's ties and counts the metric's as half, so 0.5 is chance."
INTERVALS = "Brackets hold 95% intervals, from a jackknife over images and annotators. Overlap is no test."
LOWER = "↓ Lower is better, and the metric agrees with people where they prefer the caption with less."


def findings(result: MetricsResult) -> list[Section]:
    answers = sum(result.answers.values())
    opening = (
        f"{result.items:,} items and {result.references:,} references, against {answers:,} answers by "
        f"people on “{result.criterion}”."
    )
    leading = [result.tests[key].conclusion for key, _, _ in BY_ITEM.values() if key in result.tests]
    blocks: list[Block] = [Paragraph(text, "finding") for text in leading[:1]]
    blocks += [Paragraph(opening), *(Paragraph(note, "notice") for note in result.notes)]
    sections = [Section("Which metric follows people", [*blocks, _agreement(result)])]
    if result.tests:
        sections.append(tests_section(result))
    if by_system := system_blocks(result):
        sections.append(Section("By system" if result.systems else "The captions as a whole", by_system))
    return sections


def _agreement(result: MetricsResult) -> Table:
    shown = [BY_ITEM[task] for task in BY_ITEM if result.answers[task]]
    metrics, footnotes = result.every_metric, Footnotes()
    if shown:
        metrics = best_first(metrics, shown[0][0])
    rows: list[list[Cell]] = []
    for metric in metrics:
        figures = [metric.details[key] for key, _, _ in shown]
        cells = [cell for figure in figures for cell in (footnotes.cell(figure), count(figure.n))]
        rows.append([metric.label, *cells, footnotes.cell(metric.details["mean"])])
    headers = ["Metric", *(header for _, title, _ in shown for header in (title, "n")), "Mean"]
    legend = " ".join(dict.fromkeys([*(said or ACCURACY for _, _, said in shown), INTERVALS]))
    lower = [LOWER] if result.faults else []
    names_of: dict[str, list[str]] = {}
    for metric in result.every_metric:
        names_of.setdefault(metric.variant, []).append(metric.name)
    variants = [f"{listed(names)}: {variant}." for variant, names in names_of.items() if variant]
    caption = "Caption by caption" + (", best first" if shown else "")
    return Table(caption, headers, rows, [legend, *lower, *footnotes.notes, *map(sentence, variants)])
