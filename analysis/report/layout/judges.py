from analysis.report.agreement import Estimates
from analysis.report.cautions import FEWEST_QUESTIONS
from analysis.report.document import Block, Paragraph, Row, Section, count, figure_table, number, p_value
from analysis.report.judges import Judge, JudgedTask
from analysis.report.judging.replacing import AltTest
from analysis.report.prose import listed, plural
from analysis.stats.alt_test import EPSILONS
from annotation.task_types import TASK_NAMES
from annotation.vocabulary import SPANS

_NAMES = {
    "observed_agreement": "Same answer",
    "order_free_kappa": "Order-free κ",
    "agreement_ties_as_coin_tosses": "Same answer, ties as coin tosses",
    "quadratic_kappa": "Quadratic κ",
    "spearman": "Spearman's ρ",
    "word_kappa": "Cohen's κ on words",
    "word_f1": "F1 on marked words",
}
_ALT_TEST = (
    "The alternative annotator test (Calderon, Reichart and Dror, 2025) leaves out each person in turn, and asks "
    "whether that person or the model is closer to the others. The model wins against a person if that person's "
    "lead, as a share of the questions, is shown to be below ε. It passes if it wins against half of the people. "
    "The strict form also allows for questions on one image, and for people who are rarely closer."
)


def judge_findings(judges: list[Judge]) -> list[Block]:
    """Give the answer on each model that was tested or is useless, for the report's opening."""
    return [
        Paragraph(
            f"The model {judge.annotator}, in the {TASK_NAMES[task].lower()} task. {figures.alt_test.sentence}",
            "notice" if figures.against_chance.useless else "",
        )
        for judge in judges
        for task, figures in judge.tasks.items()
        if figures.alt_test.people or figures.against_chance.useless
    ]


def judges_section(judges: list[Judge], criterion: str) -> Section:
    blocks: list[Block] = []
    for judge in judges:
        blocks.append(Paragraph(_answers_given(judge, criterion), style="verdict"))
        for task, figures in judge.tasks.items():
            blocks += _answer(TASK_NAMES[task], figures)
        for task, figures in judge.tasks.items():
            blocks += _alt_test(TASK_NAMES[task], figures.alt_test)
            blocks += _agreement(TASK_NAMES[task], figures)
        blocks += _position_bias(judge.tasks)
    if any(figures.alt_test.people for judge in judges for figures in judge.tasks.values()):
        blocks.append(Paragraph(_ALT_TEST, "quiet"))
    introduction = Paragraph(
        "A model's answers enter no other figure. Here each question sets the model beside one of the people who "
        "answered it, and two of those people beside each other. Brackets hold 95% intervals; a difference below "
        "zero means that the model agrees with people less than they do with each other."
    )
    return Section("Model judges", [introduction, *blocks] if blocks else [])


def _answers_given(judge: Judge, criterion: str) -> str:
    subjects = [f"on “{criterion}”"] if {*judge.tasks} - {SPANS} else []
    subjects += ["on error spans"] if SPANS in judge.tasks else []
    return f"{judge.annotator} gave {plural(judge.answers, 'model-labelled answer')} {listed(subjects)}."


def _answer(task: str, figures: JudgedTask) -> list[Block]:
    """Say whether the model could replace an annotator. A useless one's sentence has its warning in it."""
    chance, test = figures.against_chance, figures.alt_test
    if chance.useless:
        return [Paragraph(f"{task}. {test.sentence}", "notice")]
    blocks: list[Block] = [Paragraph(f"{task}. {test.sentence}")]
    if figures.warning and figures.questions_shared and not test.passed:
        blocks.append(Paragraph(figures.warning, "notice"))
    return blocks


def _alt_test(task: str, test: AltTest) -> list[Block]:
    if not test.people:
        return []
    rows: list[Row] = [
        [
            f"{each.epsilon:g}, for {EPSILONS.get(each.epsilon, 'this report')}",
            number(each.winning_rate, 2),
            _yes_or_no(each.passed),
            _yes_or_no(each.passed_strictly),
        ]
        for each in test.by_epsilon
    ]
    note = (
        f"Advantage probability: {number(test.advantage_probability)}. That is how often the model is at least as "
        "close to the others as a person is."
    )
    headers = ["ε", "Winning rate", "Passes", "Strict form"]
    return [
        figure_table(f"{task}: alternative annotator test", headers, rows, note),
        _each_person(task, test),
    ]


def _each_person(task: str, test: AltTest) -> Block:
    rows: list[Row] = [
        [
            each.annotator,
            count(each.questions),
            number(each.advantage_probability),
            number(each.person_advantage_probability),
            p_value(each.p_one_sided),
            _yes_or_no(each.judge_wins),
        ]
        for each in test.people
    ]
    headers = ["Annotator", "Questions", "Model as close", "Person as close", "p", "Model wins"]
    note = (
        f"At ε = {test.epsilon:g}. p is one-sided, and before Benjamini and Yekutieli's correction at 0.05."
    )
    return figure_table(f"{task}: the model against each person", headers, rows, note, detail=True)


def _yes_or_no(fact: bool) -> str:
    return "yes" if fact else "no"


def _agreement(task: str, figures: JudgedTask) -> list[Block]:
    shared, same = figures.questions_shared, figures.same_questions
    if not shared:
        return []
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
    notes = []
    if figures.against_chance.useless:
        notes.append("Read κ: “Same answer” counts agreement by chance too.")
    if rates := figures.marked_per_100_words:
        notes.append(f"The model marked {rates.judge:.1f} words in 100, and people {rates.people:.1f}.")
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
