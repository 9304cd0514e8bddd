"""A run's figures as sections, for the page and for the command."""

from analysis.report.document import Block, Cell, Footnotes, Paragraph, Section, Table, count
from analysis.report.prose import sentence
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE
from captioning.metrics.stored import MetricsResult

BY_ITEM = {
    RATING: ("tau_c_flat", "Ratings: flat τc", "Flat τc is Kendall's τc with every single rating as a case."),
    SAME_IMAGE: ("same_image_accuracy", "Same image: accuracy", ""),
    CROSS_PAIR: ("cross_pair_accuracy", "Two images: accuracy", ""),
}
ACCURACY = "Accuracy leaves out people's ties and counts the metric's as half, so 0.5 is chance."
BY_SYSTEM = {"system_pearson_ratings": "Ratings: r", "system_pearson_comparisons": "Comparisons: r"}
INTERVALS = "Brackets hold 95% intervals, from a jackknife over images and annotators. Overlap is no test."


def findings(result: MetricsResult) -> list[Section]:
    answers = sum(result.answers.values())
    opening = (
        f"{result.items:,} items and {result.references:,} references, against {answers:,} answers by "
        f"people on “{result.criterion}”."
    )
    blocks: list[Block] = [Paragraph(opening), *(Paragraph(note, "notice") for note in result.notes)]
    sections = [Section("Which metric follows people", [*blocks, _agreement(result)])]
    return [*sections, Section("By system", _systems(result))] if result.systems else sections


def _agreement(result: MetricsResult) -> Table:
    shown = [BY_ITEM[task] for task in BY_ITEM if result.answers[task]]
    metrics, footnotes = result.metrics, Footnotes()
    if shown:
        lead = {metric.name: metric.details[shown[0][0]].value for metric in metrics}
        metrics = sorted(metrics, key=lambda metric: (lead[metric.name] is None, -(lead[metric.name] or 0)))
    rows: list[list[Cell]] = []
    for metric in metrics:
        figures = [metric.details[key] for key, _, _ in shown]
        cells = [cell for figure in figures for cell in (footnotes.cell(figure), count(figure.n))]
        rows.append([metric.name, *cells, footnotes.cell(metric.details["mean"])])
    headers = ["Metric", *(header for _, title, _ in shown for header in (title, "n")), "Mean"]
    legend = " ".join(dict.fromkeys([*(said or ACCURACY for _, _, said in shown), INTERVALS]))
    names_of: dict[str, list[str]] = {}
    for metric in metrics:
        names_of.setdefault(metric.variant, []).append(metric.name)
    variants = [f"{' and '.join(names)}: {variant}." for variant, names in names_of.items() if variant]
    caption = "Caption by caption" + (", best first" if shown else "")
    return Table(caption, headers, rows, [legend, *footnotes.notes, *map(sentence, variants)])


def _systems(result: MetricsResult) -> list[Block]:
    systems, metrics, footnotes = result.systems, result.metrics, Footnotes()
    rows: list[list[Cell]] = [["Items", *(count(system.items) for system in systems)]]
    ratings, wins = [each.mean_rating for each in systems], [each.win_share for each in systems]
    for title, figures in (("People: mean rating", ratings), ("People: share of wins", wins)):
        if any(each.n for each in figures):
            rows.append([title, *map(footnotes.cell, figures)])
    for name in (metric.name for metric in metrics):
        rows.append([name, *(footnotes.cell(system.metrics[name]) for system in systems)])
    legend = (
        "Each metric is the mean over the system's captions, so BLEU is not corpus BLEU. A share of wins depends "
        "on the opponents: the report ranks the systems."
    )
    means = Table("Means", ["Figure", *(x.name for x in systems)], rows, [legend, *footnotes.notes])

    shown = [key for key in BY_SYSTEM if any(metric.details[key].value is not None for metric in metrics)]
    if not shown:
        return [means, Paragraph("A correlation over systems needs answers that tell three or more apart.")]
    footnotes = Footnotes()
    rows = [[x.name, *(footnotes.cell(x.details[key]) for key in shown)] for x in metrics]
    legend = (
        "Pearson's r between the metric's means and people's: over systems for ratings, and over pairs of systems "
        f"for comparisons. The intervals hold for these {len(systems)} systems, and say nothing of others."
    )
    headers = ["Metric", *(BY_SYSTEM[key] for key in shown)]
    return [means, Table("System by system", headers, rows, [legend, *footnotes.notes])]
