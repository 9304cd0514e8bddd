from analysis.report.agreement import Estimates
from analysis.report.cautions import FEWEST_QUESTIONS
from analysis.report.document import Block, Paragraph, Row, Section, count, figure_table, p_value
from analysis.report.judges import Judge, JudgedTask
from analysis.report.prose import plural
from annotation.task_types import TASK_NAMES

_NAMES = {
    "observed_agreement": "Same answer",
    "order_free_kappa": "Order-free κ",
    "agreement_ties_as_coin_tosses": "Same answer, ties as coin tosses",
    "quadratic_kappa": "Quadratic κ",
    "spearman": "Spearman's ρ",
}


def judges_section(judges: list[Judge], criterion: str) -> Section:
    blocks: list[Block] = []
    for judge in judges:
        text = f"{judge.annotator} gave {plural(judge.answers, 'model-labelled answer')} on “{criterion}”."
        blocks.append(Paragraph(text, style="verdict"))
        for task, figures in judge.tasks.items():
            blocks += _agreement(TASK_NAMES[task], figures)
        blocks += _position_bias(judge.tasks)
    introduction = Paragraph(
        "A model's answers enter no other figure. Here each question sets the model beside one of the people who "
        "answered it, and two of those people beside each other. Brackets hold 95% intervals; a difference below "
        "zero means that the model agrees with people less than they do with each other."
    )
    return Section("Model judges", [introduction, *blocks] if blocks else [])


def _agreement(task: str, figures: JudgedTask) -> list[Block]:
    shared, same = figures.questions_shared, figures.same_questions
    if not shared:
        return [Paragraph(f"{task}: none of its questions has an answer from people that counts.")]
    twice = same.difference["observed_agreement"].n
    blocks: list[Block] = []
    if twice:
        headers = ["Model with people", "People with each other", "Difference"]
        caption = f"{task}: {plural(twice, 'question')} with two people or more"
        columns = [same.judge_with_people, same.between_people, same.difference]
        blocks.append(_table(caption, headers, columns))
    if shared > twice:
        caption = f"{task}: all {plural(shared, 'question')} shared with people"
        blocks.append(_table(caption, ["Model with people"], [figures.with_people]))
    if simulated := figures.simulated_answers:
        text = f"The figures for people include {plural(simulated, 'simulated answer')}."
        blocks.append(Paragraph(text, style="notice"))
    if figures.never_varies:
        text = "The model gave every question the same answer, so it agrees with people only by chance."
        blocks.append(Paragraph(text, style="notice"))
    notes = []
    if shared < figures.questions_of_people:
        notes.append(f"The model answered {shared:,} of people's {figures.questions_of_people:,} questions.")
    if (twice or shared) < FEWEST_QUESTIONS:
        notes.append(f"With fewer than {FEWEST_QUESTIONS} questions, intervals are rough.")
    return [*blocks, Paragraph(" ".join(notes))] if notes else blocks


def _table(caption: str, headers: list[str], columns: list[Estimates]) -> Block:
    rows: list[Row] = [[_NAMES[name], *(column[name] for column in columns)] for name in columns[0]]
    return figure_table(caption, ["Figure", *headers], rows)


def _position_bias(tasks: dict[str, JudgedTask]) -> list[Block]:
    rows = []
    for task, figures in tasks.items():
        if bias := figures.position_bias:
            share, p = bias.first_share, p_value(bias.p_two_sided)
            rows.append((TASK_NAMES[task], share, p, share.sample_size, count(bias.ties)))
    headers = ["Task", "Prefers the first", "p", "n", "Ties"]
    note = "The share is 0.5 if the order, drawn at random, does not matter. Ties are left out."
    return [figure_table("Position bias", headers, rows, note)] if rows else []
