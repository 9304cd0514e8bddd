"""What the report says, and in which order."""

from analysis.report.assembly import Report
from analysis.report.document import Block, Cell, Code, Paragraph, Section, Table, count
from analysis.report.layout.agreement import task_section
from analysis.report.layout.hypotheses import reliability_section, time_section
from analysis.report.layout.judges import judges_section
from analysis.report.layout.quality import quality_section
from analysis.report.layout.systems import systems_section
from analysis.report.prose import listed, plural, sentence
from annotation.task_types import TASK_NAMES


def sections(report: Report) -> list[Section]:
    judges = judges_section(report.figures["judges"], report.figures["criterion"])
    if not report.figures["tasks"]:
        return [_summary(report), judges] if judges.blocks else [_summary(report)]
    methods = report.figures["methods"]
    found = [
        _summary(report),
        systems_section(report),
        *(task_section(report, task) for task in report.figures["tasks"]),
        time_section(report),
        reliability_section(report),
        quality_section(report),
        judges,
        Section("Methods", [Paragraph(methods["text"], cites=True), Code("BibTeX", methods["bibtex"])]),
    ]
    return [section for section in found if section.blocks]


def _summary(report: Report) -> Section:
    figures, answers = report.figures, report.figures["answers"]
    origins = ", ".join(f"{n:,} {origin}" for origin, n in answers["by_origin"].items())
    text = (
        f"This report uses {plural(answers['used'], 'answer')} on the criterion “{figures['criterion']}”. By the "
        f"questions' origin: {origins}. Brackets hold 95% intervals."
    )
    empty = "No answer counts towards a report yet. It uses answers to fixed, random and audit questions."
    blocks: list[Block] = [Paragraph(report.credit)] if report.credit else []
    blocks.append(Paragraph(text if answers["used"] else empty))
    if others := [f"“{name}”" for name in figures["criteria"] if name != figures["criterion"]]:
        blocks.append(
            Paragraph(f"Answers on {listed(others)} are in reports of their own: choose that criterion.")
        )
    blocks += [Paragraph(caution, style="notice") for caution in figures["cautions"]]
    rows: list[list[Cell]] = []
    for task, each in figures["tasks"].items():
        verdicts = (figures[key].get(task) for key in ("time_hypothesis", "reliability_hypothesis"))
        words = [test["verdict"].partition(":")[0] if test else "" for test in verdicts]
        rows.append([TASK_NAMES[task], count(each["answers"]), count(each["questions"]), *words])
    if rows:
        width = 5 if figures["time_hypothesis"] else 3
        headers = ["Task", "Answers", "Questions", "Quicker than rating?", "More reliable?"]
        repeats = [f"{answers['repeats']:,} repeated answers count only towards leaderboards."]
        blocks.append(
            Table("Tasks", headers[:width], [row[:width] for row in rows], repeats * bool(answers["repeats"]))
        )
    if answers["left_out"]:
        rows = [[sentence(reason), count(n)] for reason, n in answers["left_out"].items()]
        blocks.append(Table("Answers left out", ["Reason", "Answers"], rows))
    return Section("Summary", blocks)
