"""What the report says, and in which order."""

from typing import Any

from analysis.report.document import (
    Block,
    Cell,
    Paragraph,
    Section,
    Table,
    count,
    estimate_table,
    number,
    p_value,
)
from annotation.vocabulary import RATING, TASK_NAMES


def sections(figures: dict[str, Any]) -> list[Section]:
    result = [_overview(figures), *(_task(task, each) for task, each in figures["tasks"].items())]
    return result + ([_time(figures["time_hypothesis"])] if figures["time_hypothesis"] else [])


def _overview(figures: dict[str, Any]) -> Section:
    answers = figures["answers"]
    origins = ", ".join(f"{n:,} {origin}" for origin, n in answers["by_origin"].items())
    text = (
        f"This report uses {answers['used']:,} answers on the criterion “{figures['criterion']}” ({origins})."
    )
    blocks: list[Block] = [Paragraph(text if answers["used"] else "No answer counts towards a report yet.")]
    if answers["simulated"]:
        blocks.append(Paragraph(f"{answers['simulated']:,} of these answers are simulated.", prominent=True))
    if answers["left_out"]:
        rows: list[list[Cell]] = [
            [reason.capitalize(), count(n)] for reason, n in answers["left_out"].items()
        ]
        blocks.append(Table("Answers left out", ["Reason", "Answers"], rows))
    return Section("Answers used", blocks)


def _task(task: str, figures: dict[str, Any]) -> Section:
    rows = [
        (f"Krippendorff's α, {'ordinal' if task == RATING else 'nominal'}", figures["krippendorff_alpha"])
    ]
    if task == RATING:
        rows += [
            ("Krippendorff's α, interval", figures["krippendorff_alpha_interval"]),
            ("Inter-rater Pearson r", figures["inter_rater"]["pearson"]),
            ("Inter-rater Spearman ρ", figures["inter_rater"]["spearman"]),
        ]
    for key, label in (("between_annotators", "Between annotators"), ("against_truth", "Against truth")):
        rows += [
            (f"{label}: observed agreement", figures[key]["observed_agreement"]),
            (f"{label}: Cohen's κ, order-free", figures[key]["order_free_kappa"]),
            (f"{label}: Cohen's κ, in file order", figures[key]["cohen_kappa"]),
        ]
    rows.append(("Mean seconds a question", figures["mean_seconds"]))
    text = f"{figures['answers']:,} answers to {figures['questions']:,} questions."
    if task == RATING:
        text += " For observed agreement and κ, ratings become comparisons of every two items, without ties."
    return Section(TASK_NAMES[task], [Paragraph(text), estimate_table("Agreement and time", rows)])


def _time(tests: dict[str, Any]) -> Section:
    rows: list[list[Cell]] = [
        [
            TASK_NAMES[task],
            count(test["annotators"]),
            number(test["seconds_saved"], 2, test["ci95"]),
            p_value(test["p_two_sided"]),
            p_value(test["wilcoxon_p_two_sided"]),
            number(test["cohen_dz"], 2),
        ]
        for task, test in tests.items()
    ]
    headers = ["Task", "Annotators", "Seconds saved", "p, paired t", "p, Wilcoxon", "Cohen's dz"]
    verdicts = [Paragraph(f"{TASK_NAMES[task]}. {test['verdict']}", True) for task, test in tests.items()]
    return Section("Is comparing quicker than rating?", [*verdicts, Table("Time saved", headers, rows)])
