"""What the report says, and in which order."""

from dataclasses import replace
from datetime import datetime

from analysis.report.assembly import Report
from analysis.report.document import Block, Cell, Code, Paragraph, Section, Table, count
from analysis.report.figures import Figures
from analysis.report.layout.agreement import task_section
from analysis.report.layout.annotators import questionnaire_section, reasons_section
from analysis.report.layout.findings import findings_blocks
from analysis.report.layout.judges import judge_findings, judges_section
from analysis.report.layout.quality import quality_section
from analysis.report.layout.reliability import reliability_section
from analysis.report.layout.spans import spans_section
from analysis.report.layout.system_verdicts import verdicts_section
from analysis.report.layout.systems import systems_section
from analysis.report.layout.time import time_section
from analysis.report.methods import in_author_year_form
from analysis.report.prose import listed, plural, sentence
from annotation.task_types import TASK_NAMES
from annotation.vocabulary import SPANS


def sections(report: Report) -> list[Section]:
    figures, methods = report.figures, report.figures.methods
    found = [
        *(_ratings_and_comparisons(report) if figures.tasks else []),
        spans_section(report),
        judges_section(figures.judges, figures.criterion),
        reasons_section(figures.reasons),
        questionnaire_section(figures.questionnaire),
    ]
    if methods.text:
        text = in_author_year_form(methods.text)
        found.append(Section("Methods", [Paragraph(text), Code("BibTeX", methods.bibtex)]))
    return [_opening(report), *(replace(section, folded=True) for section in found if section.blocks)]


def _ratings_and_comparisons(report: Report) -> list[Section]:
    figures = report.figures
    return [
        verdicts_section(figures),
        systems_section(report),
        *(task_section(report, task) for task in figures.tasks),
        time_section(report),
        reliability_section(report),
        quality_section(report),
    ]


def _opening(report: Report) -> Section:
    figures, answers = report.figures, report.figures.answers
    origins = ", ".join(f"{n:,} {origin}" for origin, n in answers.by_origin.items())
    subjects = [f"on the criterion “{figures.criterion}”"] if figures.tasks or not figures.spans else []
    subjects += ["on error spans"] if figures.spans else []
    text = (
        f"This report uses {plural(answers.used, 'answer')} {listed(subjects)}. By the "
        f"questions' origin: {origins}. Brackets hold 95% intervals."
    )
    if answers.cutoff:
        given = datetime.fromisoformat(answers.cutoff)
        text += f" Its cut-off is the last answer used, given {given:%Y-%m-%d at %H:%M:%S} UTC."
    empty = "No answer counts towards a report yet. It uses answers to fixed, random and audit questions."
    blocks: list[Block] = findings_blocks(figures)
    blocks += judge_findings(figures.judges)
    blocks.append(Paragraph(text, "quiet") if answers.used else Paragraph(empty))
    if others := [f"“{name}”" for name in figures.criteria if name != figures.criterion]:
        text = f"For the detail on {listed(others)}, choose that criterion: each has a report of its own."
        blocks.append(Paragraph(text, "quiet"))
    if report.credit:
        blocks.append(Paragraph(report.credit, "quiet"))
    if figures.tasks or figures.spans:
        blocks.append(_tasks_table(figures))
    if answers.left_out:
        rows: list[list[Cell]] = [[sentence(reason), count(n)] for reason, n in answers.left_out.items()]
        blocks.append(Table("Answers left out", ["Reason", "Answers"], rows, detail=True))
    return Section("Findings", blocks, short_title="Summary")


def _tasks_table(figures: Figures) -> Table:
    table = Table("Tasks", ["Task", "Answers", "Questions"], [], detail=True)
    if figures.time_hypothesis:
        table.headers.extend(["Quicker than rating?", "More reliable?"])
    for task, each in figures.tasks.items():
        row: list[Cell] = [TASK_NAMES[task], count(each.answers), count(each.questions)]
        if figures.time_hypothesis:
            tests = (figures.time_hypothesis.get(task), figures.reliability_hypothesis.get(task))
            row += [test.verdict.outcome.value if test else "" for test in tests]
        table.rows.append(row)
    if spans := figures.spans:
        row = [TASK_NAMES[SPANS], count(spans.answers), count(spans.questions)]
        table.rows.append(row + [""] * (len(table.headers) - len(row)))
    if figures.answers.repeats:
        use = "count only towards leaderboards" if figures.tasks else "are passed over"
        table.notes.append(f"{figures.answers.repeats:,} repeated answers {use}.")
    return table
