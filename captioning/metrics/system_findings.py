"""Each system's figures, as tables."""

from dataclasses import replace

from analysis.report.document import Block, Cell, Footnotes, Paragraph, Row, Table, count, figure_table
from analysis.stats.estimates import Estimate
from captioning.metrics.stored import CorpusFigures, InventedObject, MetricsResult

BY_SYSTEM = {"system_pearson_ratings": "Ratings: r", "system_pearson_comparisons": "Comparisons: r"}
WHOLE_STUDY = "All captions"
# A JSON object's keys lose their order in PostgreSQL.
_CORPUS_METRICS = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr")


def system_blocks(result: MetricsResult) -> list[Block]:
    """Lay out the systems, or the study as a whole if it has none."""
    if not result.systems:
        return [*_corpus({WHOLE_STUDY: result.corpus}), *_invented({WHOLE_STUDY: result.invented_objects})]
    return [
        *_corpus({system.name: system.corpus for system in result.systems}),
        _means(result),
        *_invented({system.name: system.invented_objects for system in result.systems}),
        _correlations(result),
    ]


def _corpus(by_system: dict[str, CorpusFigures | None]) -> list[Table]:
    scored = {name: corpus for name, corpus in by_system.items() if corpus}
    if not scored:
        return []
    rows: list[Row] = [
        ["Captions scored", *(count(corpus.items) for corpus in scored.values())],
        ["Their images", *(count(corpus.images) for corpus in scored.values())],
    ]
    for name in _CORPUS_METRICS:
        rows.append([name, *(_times_100(corpus.metrics[name]) for corpus in scored.values())])
    legend = (
        "As pycocoevalcap scores a results file, times 100, with 95% intervals over images. They compare with a "
        "paper's only on the same images and references."
    )
    notes = [f"{name}: {corpus.note}" for name, corpus in scored.items() if corpus.note]
    caption = "Corpus scores, as papers print them"
    return [figure_table(caption, ["Figure", *scored], rows, legend, *notes, places=1)]


def _times_100(figure: Estimate) -> Estimate:
    if figure.value is None:
        return figure
    interval = (100 * figure.ci95[0], 100 * figure.ci95[1]) if figure.ci95 else None
    return replace(figure, value=100 * figure.value, ci95=interval)


def _means(result: MetricsResult) -> Table:
    systems = result.systems
    rows: list[Row] = [["Items", *(count(system.items) for system in systems)]]
    ratings, wins = [each.mean_rating for each in systems], [each.win_share for each in systems]
    for title, figures in (("People: mean rating", ratings), ("People: share of wins", wins)):
        if any(each.n for each in figures):
            rows.append([title, *figures])
    for metric in result.every_metric:
        rows.append([metric.label, *((system.metrics | system.faults)[metric.name] for system in systems)])
    legend = (
        "Each metric is the mean over the system's captions, so BLEU here is not corpus BLEU. A share of wins depends "
        "on the opponents: the report ranks the systems."
    )
    lower = ["↓ Lower is better."] if result.faults else []
    return figure_table("Means", ["Figure", *(x.name for x in systems)], rows, legend, *lower)


def _invented(by_system: dict[str, list[InventedObject]]) -> list[Table]:
    rows: list[list[Cell]] = [
        [name, ", ".join(f"{each.name} ({each.captions:,})" for each in objects)]
        for name, objects in by_system.items()
        if objects
    ]
    legend = "In brackets, how many captions name it where neither a reference nor the list of objects does."
    return [Table("Objects most often invented", ["Captions of", "Objects"], rows, [legend])] if rows else []


def _correlations(result: MetricsResult) -> Block:
    metrics, footnotes = result.every_metric, Footnotes()
    shown = [key for key in BY_SYSTEM if any(metric.details[key].value is not None for metric in metrics)]
    if not shown:
        return Paragraph("A correlation over systems needs answers that tell three or more apart.")
    rows = [[x.label, *(footnotes.cell(x.details[key]) for key in shown)] for x in metrics]
    legend = (
        "Pearson's r between the metric's means and people's: over systems for ratings, and over pairs of systems "
        f"for comparisons. The intervals hold for these {len(result.systems)} systems, and say nothing of others."
    )
    turned = ["↓ Lower is better, so a positive r means that people prefer lower."] if result.faults else []
    headers = ["Metric", *(BY_SYSTEM[key] for key in shown)]
    return Table("System by system", headers, rows, [legend, *turned, *footnotes.notes])
