"""A model judge in the report. All answers here are made up.

The expected figures of the alternative annotator test are those that its authors' code gave (nitaytech/AltTest, commit
13eada2), with its `sim` and the F1 of marked words for spans.
"""

import io
import itertools
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from scipy import optimize, stats
from sklearn.metrics import cohen_kappa_score, f1_score

import captionjury
from analysis.report.evidence import gather
from analysis.report.formats import FORMATS
from analysis.report.judges import judges
from analysis.report.plain import plain
from analysis.stats.alt_test import Leads
from analysis.stats.judge_intervals import agreement_estimate
from analysis.stats.resampling import Jackknife
from annotation.files.answers import AnswerRow
from annotation.files.marks import Marks, Span
from tests.analysis.reports import report
from tests.factories import command

# The model's answers and then each person's, a letter a question. A dot is no answer. The last person has too few.
# For spans, a hexadecimal digit's bits are the first four words of five.
ANSWERS = {
    "rating": [
        "3343144422221312233545.14322242243442.352444435554413423",
        "32433354221413132345332444321423433332542555235555434514",
        "3443344421241431233435244.3233333.3313452544335555413414",
        "32.2355432211.131.5.35445322231..235.25.3453334553.3351.",
        ".34.2344.12.12133234.42...3134...4.4.355.5.44345.4423.13",
        "...........51.1.3.......3.2..4.....3.......4.2.5....3.1.",
    ],
    "same_image": [
        "bttbaabttbaabtattbtbaaattaabbbataatbbtba.a.bbaaabaabtata",
        "ttabaabbattatbattbtbbaatbaabbbataabbtabatabbaaaabaaatabt",
        "ttbbaatatbabbbaaabbbabaabaabbbaaaatatabbtabbba.abaabtaaa",
        "bb.babaaaaab..tba.bb..t.btabbbaaaata.tbbt.b.baaabaatta.a",
        "tbbbaa.ba.a..babab.tab.ataabbbaaa...b..ba.bbta.abatba.aa",
        "bb.baab.t.at.bt..a.b...........t..b...b.a.......b.a.....",
    ],
    "spans": [
        "f31004.08000.b.210c91ac24060634626.80.c70529042000e00260",
        "d010040200006b00508c5ac24000202667a881e40da9012104204aa0",
        "5311440080.0290250085ec24060630.24a805c00d2900e00.e06a20",
        "d351600.80002..2104b1ec24.20230.25a881c.09a10020.81..a20",
        "d310.44.8.0..1.3..08.ec24.3..3.628a804c7.9.101.8.0e140.0",
        "...0.0.0..202b.....8....4....3062...0.c.0.....2...d..a..",
    ],
}
# Winning rates at ε = 0.1, 0.15 and 0.2; the advantage probability; and p-values at 0.1.
AUTHORS = {
    "rating": ([0.25, 1, 1], 0.8253135128, [0.0211884937, 0.0669831323, 0.0011957638, 0.0310795443]),
    "same_image": ([0.25, 0.5, 0.5], 0.8923364292, [0.0012517042, 0.4596714439, 0.0168224198, 0.2669469501]),
    "spans": ([0.25, 0.5, 1], 0.8453667514, [0.0013059441, 0.1205115430, 0.0287063550, 0.0522000742]),
}
SCALE = "12345"


def marked(letter):
    return [int(letter, 16) >> word & 1 for word in range(5)]


def answer(task, name, question, letter):
    row = AnswerRow(name, task, f"x{question}", "", 0, annotator_kind="model" if name == "m" else "person")
    if task == "rating":
        return row._replace(answer=float(letter))
    if task == "spans":
        spans = tuple(Span(2 * word, 2 * word + 1, "x") for word, bit in enumerate(marked(letter)) if bit)
        return row._replace(answer=len(spans), marks=Marks("a b c d e", spans))
    return row._replace(item_b=f"y{question}", answer={"t": "tie"}.get(letter, letter))


def study(task, model, *people):
    named = {"m": model} | {f"p{who}": letters for who, letters in enumerate(people)}
    return [
        answer(task, name, question, letter)
        for name, letters in named.items()
        for question, letter in enumerate(letters)
        if letter != "."
    ]


def judged(rows):
    (figures,) = plain(judges(rows, gather(rows)))[0]["tasks"].values()
    return figures


@pytest.mark.parametrize("task", ANSWERS)
def test_alt_test_matches_its_authors_code(task):
    rates, advantage, p_values = AUTHORS[task]
    test = judged(study(task, *ANSWERS[task]))["alt_test"]
    assert [each["winning_rate"] for each in test["by_epsilon"]] == rates
    assert [each["passed"] for each in test["by_epsilon"]] == [False, True, True]
    assert (test["winning_rate"], test["passed"], test["epsilon"]) == (0.25, False, 0.1)
    assert test["advantage_probability"] == pytest.approx(advantage)
    assert [each["p_one_sided"] for each in test["people"]] == pytest.approx(p_values)
    assert test["people_with_too_few_questions"] == 1
    assert "1 of 4 annotators" in test["sentence"] and "would pass at ε = 0.15" in test["sentence"]


def test_sides_repeats_and_answers_that_do_not_count_change_nothing():
    rows = study("same_image", *ANSWERS["same_image"])
    other_way = {"a": "b", "b": "a", "tie": "tie"}
    mixed = [
        row._replace(item_a=row.item_b, item_b=row.item_a, answer=other_way[row.answer]) if at % 3 else row
        for at, row in enumerate(rows)
    ]
    mixed += [row._replace(answer="a") for row in rows]
    for details in ({"excluded": True}, {"origin": "gold"}, {"origin": "practice"}, {"criterion": "other"}):
        mixed += [row._replace(**details) for row in study("same_image", "", *[""] * 5, "b" * 56)]
    assert judged(mixed)["alt_test"] == judged(rows)["alt_test"]


@pytest.mark.parametrize(("model", "figure", "p"), [(SCALE, 1, 0), ("23451", 0, 1)])
def test_leads_that_never_vary_are_decided_as_the_authors_code_does(model, figure, p):
    test = judged(study("rating", model * 6, *[SCALE * 6] * 3))["alt_test"]
    assert (test["winning_rate"], test["advantage_probability"]) == (figure, figure)
    assert [each["p_one_sided"] for each in test["people"]] == [p] * 3
    # People who lead on a tenth of questions would lead on none of 30 in 4% of studies.
    assert not test["could_replace"]


@pytest.mark.parametrize(
    ("people", "kind", "doubt"), [(3, "person", ""), (2, "person", "advise 3"), (3, "simulated", "simulated")]
)
def test_a_pass_says_what_casts_doubt_on_it(people, kind, doubt):
    rows = study("rating", SCALE * 12, *[SCALE * 12] * people)
    test = judged([x if x.annotator == "m" else x._replace(annotator_kind=kind) for x in rows])["alt_test"]
    assert test["passed"] and test["could_replace"] == (not doubt)
    assert (doubt or "It could replace an annotator") in test["sentence"]


def test_many_questions_on_few_images_do_not_pass_strictly():
    rows = study("rating", "23451" + SCALE * 39, *[SCALE * 40] * 3)
    assert judged(rows)["alt_test"]["could_replace"]
    test = judged([row._replace(image_a=f"i{int(row.item_a[1:]) // 40}") for row in rows])["alt_test"]
    assert test["passed"] and not test["could_replace"] and "more questions or images" in test["sentence"]


def test_the_strict_form_is_a_score_test():
    counts, epsilon = np.array([4, 6, 40]), 0.1

    def misfit(behind):
        return -counts @ np.log([behind + epsilon, behind, 1 - 2 * behind - epsilon])

    behind = optimize.minimize_scalar(misfit, bounds=(1e-9, 0.44), options={"xatol": 1e-10}).x
    score = (-2 / 50 - epsilon) / np.sqrt((2 * behind + epsilon - epsilon**2) / 50)
    found = Leads.of(np.zeros(50, dtype=int), np.repeat([1, -1, 0], counts), np.arange(50))
    assert found.strict_p_values(epsilon) == pytest.approx([stats.t.cdf(score, 49)])


@pytest.mark.parametrize(
    ("people", "kind", "cause"),
    [
        ([], "person", "has an answer from people"),
        ([SCALE * 8], "person", "answered by two people"),
        ([SCALE * 8, (SCALE * 8)[:29]], "person", "more than 29 questions"),
        ([SCALE * 8] * 3, "unattributed", "no known person"),
    ],
)
def test_with_no_test_it_says_why_and_what_would_allow_one(people, kind, cause):
    rows = study("rating", SCALE * 8, *people)
    test = judged([x if x.annotator == "m" else x._replace(annotator_kind=kind) for x in rows])["alt_test"]
    assert (test["winning_rate"], test["passed"], test["could_replace"]) == (None, None, False)
    assert cause in test["sentence"] and "the same 30 questions" in test["reason"]


def test_a_judge_with_one_answer_is_useless_in_every_format_even_if_it_passes():
    rows = study("rating", "1" * 60, "1" * 58 + "21", "1" * 58 + "12", "1" * 57 + "211")
    whole = report(rows)
    found = plain(whole.figures)["judges"][0]["tasks"]["rating"]
    assert found["alt_test"]["passed"] and not found["alt_test"]["could_replace"]
    assert "useless" in found["warning"]
    for name in ("json", "html", "md", "latex"):
        text = FORMATS[name].write(whole).decode()
        assert (
            "could not replace an annotator: it is useless, because it gave every question the same" in text
        )
    assert "ε" not in text
    with zipfile.ZipFile(io.BytesIO(FORMATS["paper"].write(whole))) as paper:
        methods, references = (paper.read(name).decode() for name in ("methods.tex", "references.bib"))
    assert r"test~\cite{calderon2025} at $\varepsilon$ = 0.1" in methods and "{calderon2025," in references
    assert "passed, with a winning rate of 1.00 over 3 annotators" in methods
    assert "but it gave every question the same answer" in methods and "by a strict form" in methods


@pytest.mark.parametrize(
    ("task", "model", "person", "is_useless", "cause"),
    [
        ("rating", "11111222223333344444" * 2, SCALE * 8, True, "no better than chance"),
        ("rating", "54321" * 8, SCALE * 8, True, "no better than chance"),
        ("rating", "1" * 20 + SCALE, SCALE * 4, True, "the same answer"),
        ("rating", "1111122222", SCALE * 2, False, "cannot be told from chance"),
        ("rating", "1" * 12, "1" * 12, False, "as people did"),
        ("same_image", "t" * 12, "ab" * 6, True, "every comparison a tie"),
        ("same_image", "a" * 12, "aab" * 4, True, "the same answer"),
        ("spans", "0" * 12, "01" * 6, True, "marked nothing"),
    ],
)
def test_a_judge_not_known_to_beat_chance_has_a_warning(task, model, person, is_useless, cause):
    found = judged(study(task, model, person, person))
    assert found["against_chance"]["useless"] == is_useless == ("useless" in found["alt_test"]["sentence"])
    assert cause in found["warning"]


def test_always_choosing_one_side_is_useless_but_always_the_better_system_is_not():
    def shown_in_turn(rows):
        return [row._replace(left_item=(row.item_a, row.item_b)[at % 2]) for at, row in enumerate(rows)]

    first = judged(shown_in_turn(study("same_image", "ab" * 10, "a" * 19 + "b")))
    assert "useless here: it always chose the caption shown first" in first["warning"]
    assert judged(shown_in_turn(study("same_image", "a" * 20, "a" * 19 + "b")))["warning"] is None


def test_agreement_on_spans_matches_the_libraries():
    model, *people = ([*filter(str.isalnum, letters)][:40] for letters in ANSWERS["spans"][:4])
    found = judged(study("spans", model, *people))
    model, *people = (np.concatenate([*map(marked, letters)]) for letters in (model, *people))
    for side, couples in (
        ("judge_with_people", [(model, each) for each in people]),
        ("between_people", [*itertools.permutations(people, 2)]),
    ):
        x, y = np.concatenate(couples, axis=1)
        expected = [np.mean(x == y), cohen_kappa_score(x, y), f1_score(x, y)]
        assert [each["value"] for each in found["same_questions"][side].values()] == pytest.approx(expected)
    rates = {"judge": 100 * model.mean(), "people": 100 * np.mean(people)}
    assert found["marked_per_100_words"] == pytest.approx(rates)


def test_a_models_spans_in_another_text_are_not_compared():
    rows = study("spans", "11", "11")
    rows[0] = rows[0]._replace(marks=Marks("another and longer text", (Span(19, 23, "x"),)))
    assert judged(rows)["questions_shared"] == 1


@pytest.mark.parametrize(
    ("people", "note"),
    [
        (slice(1, 4), ""),
        (slice(1, 3), "these annotators only"),
    ],
)
def test_an_interval_says_when_it_holds_only_for_these_people(people, note):
    found = judged(study("rating", ANSWERS["rating"][0], *ANSWERS["rating"][people]))["with_people"]
    assert note in found["spearman"].get("note", "") and bool(note) == ("note" in found["spearman"])


def test_a_heavy_annotator_or_rare_disagreement_widens_an_interval():
    def widths(who, values):
        jackknife = Jackknife(who, np.arange(len(values)))
        figure = jackknife.resampled(jackknife.means(values, np.ones(len(values))))
        ours = agreement_estimate(figure, np.bincount(who), len(values), "real")
        return np.ptp(ours.ci95) / np.ptp(figure.estimate(len(values), "questions").ci95)

    even, heavy = np.arange(90) % 10, np.maximum(np.arange(90) // 6 - 4, 0)
    common, rare = np.random.default_rng(0).integers(2, size=90) * 1.0, 1.0 * (np.arange(90) < 2)
    assert widths(even, common) == pytest.approx(1)
    assert widths(heavy, common) > 1.1 and widths(even, rare) > 1.1


def test_one_mistake_in_a_hundred_leaves_a_judge_far_above_chance():
    found = judged(study("same_image", "ab" * 50, "bb" + "ab" * 49))["against_chance"]
    exact = 2 * stats.binomtest(99, 100).proportion_ci().low - 1
    assert found["better"] and found["kappa"]["ci95"][0] == pytest.approx(exact, abs=0.05)


def test_epsilon_is_set_in_the_command_and_the_library(write):
    frame = pd.DataFrame(study("rating", *ANSWERS["rating"]))
    frame = frame[["annotator", "item_a", "answer", "annotator_kind"]]
    file = write(frame.to_csv(index=False))
    figures = json.loads(command("analyze", file, "--format", "json", "--epsilon", "0.2"))
    result = captionjury.analyze(frame, epsilon=0.2)
    assert result.figures["judges"] == figures["judges"]
    assert "It could replace an annotator" in repr(result) and "would fail at ε = 0.1" in repr(result)
    with pytest.raises(CommandError, match=r"--epsilon must be from 0 to 0\.3"):
        command("analyze", file, "--epsilon", "nan")
