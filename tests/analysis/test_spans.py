"""The report on error spans, reasons and the questionnaire, and their pages."""

import io
import json
import shutil
import subprocess
import zipfile

import krippendorff
import numpy as np
import pytest
from openpyxl import load_workbook
from scipy import stats

from analysis.report.formats import FORMATS
from analysis.report.layout import sections
from analysis.report.questionnaire import for_viewers
from analysis.report.spans.shading import shade
from annotation.files.answers import AnswerRow
from annotation.files.marks import Marks, Span
from annotation.questionnaire.shapes import QuerySummary, ReplyCount, Summary
from benchmarks.spans import span_rows
from tests.analysis.reports import figures, ratings, report
from tests.conftest import unavailable
from tests.factories import Person, command, make_study, true_answer

HOSTILE = r"=1+1 <script>alert(1)</script> \input{x} 100% & $"


def marking(who, item, caption, *spans, system="", image="", missing="", **details):
    marks = Marks(caption, tuple(Span(*each) for each in spans), missing)
    return AnswerRow(
        who, "spans", item, "", len(spans), system_a=system, image_a=image, marks=marks, **details
    )


def counted(system, image, marked, who="p"):
    """An answer that marks the first words of ten."""
    spans = [(0, 2 * marked - 1, "invented")] if marked else []
    return marking(who, f"{system}{image}", "a b c d e f g h i j", *spans, system=system, image=f"i{image}")


def test_analyze_matches_the_published_spans(shared):
    expected = json.loads((shared / "spans/expected.json").read_text())
    found = json.loads(command("analyze", shared / "spans/spans.csv", "--format", "json"))["tasks"]["spans"]
    assert found["krippendorff_alpha"]["value"] == pytest.approx(expected["krippendorff_alpha"], abs=0.001)
    rates = {name: each["value"] for name, each in found["marked_per_100_words"].items()}
    assert rates == pytest.approx(expected["marked_per_100_words"], abs=0.001)


@pytest.mark.parametrize("others", [[], ratings([1, 2, 3], [1, 3, 3])], ids=["alone", "beside ratings"])
def test_someone_who_marks_faster_than_anyone_reads_is_flagged(others):
    caption = "seven " * 200
    rows = [
        marking(who, f"x{item}", caption, seconds=seconds, length_a=len(caption))
        for who, seconds in (("reader", 90), ("skimmer", 5))
        for item in range(10)
    ]
    assert figures(rows + others)["quality"]["too_fast"] == {
        "checked": 2,
        "annotators": [{"annotator": "skimmer", "n": 10, "median_seconds": 5}],
    }
    assert str(sections(report(rows + others))).count("Too fast: 1 of 2 annotators") == 1


def test_rates_count_words_once_and_average_over_people():
    rows = [
        marking("p", "x", "a red  😀 cat", (2, 3, "colour"), (4, 8, "invented"), system="s"),
        marking("q", "x", "a red  😀 cat", system="s"),
        marking("p", "y", "two dogs", (3, 4, "invented"), system="s"),  # only the space
        marking("r", "y", "two dogs", (0, 8, "invented"), system="s", excluded=True),
    ]
    found = figures(rows)["tasks"]["spans"]["systems"]["s"]
    assert found["marked_per_100_words"]["value"] == pytest.approx(100 * 1 / 6)
    assert found["spans_per_100_words"]["value"] == pytest.approx(100 * 2 / 6)
    assert found["no_error_share"]["value"] == 0.25
    assert found["by_label"]["colour"]["value"] == pytest.approx(100 * 0.5 / 6)


def test_alpha_is_the_librarys_when_people_miss_captions():
    rng = np.random.default_rng(0)
    grid = (rng.random((5, 8, 6)) < rng.random((8, 6)) ** 2).astype(float)
    grid[rng.random((5, 8)) < 0.5] = np.nan
    rows = [
        marking(
            f"p{who}", f"x{item}", "a b c d e f", *((2 * at, 2 * at + 1, "x") for at in np.flatnonzero(words))
        )
        for who, items in enumerate(grid)
        for item, words in enumerate(items)
        if np.isfinite(words).all()
    ]
    expected = krippendorff.alpha(grid.reshape(5, -1), level_of_measurement="nominal")
    assert figures(rows)["tasks"]["spans"]["krippendorff_alpha"]["value"] == pytest.approx(expected)


def test_one_annotators_difference_is_the_paired_t_test():
    rng = np.random.default_rng(0)
    good = rng.integers(0, 6, 150)
    bad = good + rng.integers(0, 3, 150)
    rows = [
        counted(name, *each) for name, marks in (("good", good), ("bad", bad)) for each in enumerate(marks)
    ]
    found = figures(rows)
    [pair], [verdict] = found["tasks"]["spans"]["differences"], found["verdicts"]
    assert (pair["first"], pair["significant"]) == ("good", True)
    assert pair["ci95"] == pytest.approx(stats.ttest_rel(10 * good, 10 * bad).confidence_interval())
    assert (verdict["first"], verdict["verdict"]) == ("good", "better")
    wins = stats.mannwhitneyu(bad, good).statistic / 150**2
    assert verdict["win_rate"] == pytest.approx(wins, abs=0.01)


def test_a_system_with_no_error_has_a_binomial_bound():
    found = figures([counted("s", image, 0, who) for image in range(30) for who in "pqr"])["tasks"]["spans"]
    bound = stats.binomtest(0, 30).proportion_ci().high
    assert found["marked_per_100_words"]["s"]["ci95"] == pytest.approx([0, 100 * bound])
    assert found["krippendorff_alpha"]["value"] is None


def test_spans_change_no_other_figure_and_are_under_every_criterion():
    rated = ratings([1, 2, 4, 5], [2, 2, 5, 4], criterion="fluency", system_a="s")
    model = marking("m", "c0", "a b", (0, 1, "x"), annotator_kind="model", criterion="fluency")
    spans = [*span_rows(40), marking("p0", "x0", "a b", (0, 1, "x"), criterion="fluency"), model]
    alone, mixed = figures(rated), figures([*spans, *rated])
    assert mixed["tasks"].pop("spans")["spans"] == 41
    for key in ("criterion", "tasks", "leaderboards", "quality", "time_hypothesis"):
        assert mixed[key] == alone[key]
    assert [*mixed["judges"][0]["tasks"]] == ["spans"]
    assert mixed["answers"]["used"] == 8 + 11


def test_cautions_name_few_annotators_unspaced_scripts_and_missing_systems():
    rows = [marking(who, "x", "一只猫坐在桌子上", (0, 2, "invented")) for who in "pq"]
    cautions = " ".join(figures(rows)["cautions"])
    assert all(each in cautions for each in ("Only 2 annotators", "without spaces", "Add a system column"))


@pytest.fixture(scope="module")
def written():
    rows = [
        counted(system, image, (image + len(who)) % 4, who)
        for system in ("s", HOSTILE)
        for image in range(6)
        for who in ("p", "qq")
    ]
    rows.append(
        marking(
            "p",
            "h",
            HOSTILE,
            (0, 20, HOSTILE),
            (0, 1, "x"),
            missing=HOSTILE,
            reason=HOSTILE,
            reason_seconds=4,
        )
    )
    rows[0] = rows[0]._replace(reason="long " * 200, reason_seconds=8)
    built = report(rows)
    return {name: each.write(built) for name, each in FORMATS.items()}


def test_every_format_has_the_spans_and_keeps_text_as_text(written):
    assert all(b"Marked words per 100" in written[name] for name in ("html", "md", "latex"))
    assert b"<script>" not in written["html"] and b'<mark class="shade-4" title="1 of 1' in written["html"]
    assert rb"\input{x}" not in written["latex"]
    cells = [cell for row in load_workbook(io.BytesIO(written["xlsx"]))["Reasons"] for cell in row]
    assert [cell.data_type for cell in cells if cell.value == HOSTILE] == ["s"]
    reasons = json.loads(written["json"])["reasons"]
    assert (reasons["given"], reasons["answers"], reasons["median_typing_seconds"]) == (2, 25, 6)


def test_the_latex_and_the_paper_compile(written, tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is not on PATH")
    zipfile.ZipFile(io.BytesIO(written["paper"])).extractall(tmp_path)
    (tmp_path / "report.tex").write_bytes(written["latex"])
    assert "only in the other formats" in (tmp_path / "README.txt").read_text()
    for name in ("report.tex", "example.tex"):
        result = subprocess.run(
            ["pdflatex", "-interaction=nonstopmode", name], cwd=tmp_path, capture_output=True
        )
        assert result.returncode == 0, result.stdout.decode(errors="replace")[-2000:]


def test_shading_keeps_the_text_and_counts_each_person_once():
    caption = "A big red\n\n😀 一只猫坐在桌上"
    first = Marks(caption, (Span(3, 7, "x"), Span(6, 9, "y")))
    shaded = shade(caption, [first, Marks(caption, (Span(6, 7, "x"), Span(15, 16, "x")))])
    assert "".join(run.text for run in shaded.runs) == caption
    assert [(run.text, run.people) for run in shaded.runs if run.people] == [
        ("big", 1),
        ("red", 2),
        ("猫", 1),
    ]


def test_too_few_replies_are_not_broken_down():
    def query(people):
        return QuerySummary(
            "sight", "Sight?", "scale", "before", 3, people, [ReplyCount("1", people)], 1.0, 0.0
        )

    few, enough = for_viewers(Summary(3, 0, 0, [query(2), query(3)])).questions
    assert (few.counts, few.mean, enough) == ([], None, query(3))


def mark_a_study(study, people):
    """Everyone marks the first word of maker0's captions as invented, and the last of maker1's as language."""
    for _ in range(people):
        person = Person(study)
        reply = person.next()
        while reply["questions"]:
            question = reply["questions"][0]
            spans = {"0": [Span(0, 7, "invented")], "1": [Span(19, 20, "language")], "2": []}
            marks = Marks("", tuple(spans[question["sides"][0]["caption"].split()[1]]), "the <b>sky</b>")
            values = {question["criteria"][0]: marks.stored()}
            reply = person.next({"ticket": question["ticket"], "values": values, "ms": 9000})


def test_a_studys_page_shades_filters_and_pages(admin_client, monkeypatch):
    study = make_study(images=2, preset="spans", answers_per_question=2)
    assert b"Nobody has marked" in admin_client.get("/studies/pilot/errors/").content
    mark_a_study(study, 2)
    rates = json.loads(command("report", "pilot", "--format", "json"))["tasks"]["spans"][
        "marked_per_100_words"
    ]
    assert {name: each["value"] for name, each in rates.items()} == {"maker0": 20, "maker1": 20, "maker2": 0}

    def shown(**query):
        return [
            item.code for item, _ in admin_client.get("/studies/pilot/errors/", query).context["captions"]
        ]

    assert shown(system="maker2") == ["i0c2", "i1c2"]
    assert shown(label="language") == ["i0c1", "i1c1"]
    assert shown(label="language", system="maker0") == []
    page = admin_client.get("/studies/pilot/errors/").text
    assert 'title="2 of 2: invented (2)">Caption</mark>' in page and "the &lt;b&gt;sky" in page
    monkeypatch.setattr("analysis.answer_pages.PAGE_SIZE", 4)
    assert shown(page=2) == ["i0c2", "i1c2"]


def test_a_reason_is_shown_once_beside_its_question(admin_client):
    criteria = [{"name": name, "comparison_prompt": "Which?"} for name in ("one", "two")]
    person = Person(make_study(tasks=["same_image"], captions=2, reasons="required", criteria=criteria))
    question = person.question()
    person.next(true_answer(question, reason=HOSTILE, reason_ms=5000))
    response = admin_client.get("/studies/pilot/reasons/")
    [(asked, [reason])] = response.context["questions"]
    better = "A" if asked.item_a.truth > asked.item_b.truth else "B"
    assert reason.answers == [f"one: {better} is better", f"two: {better} is better"]
    assert all(side["caption"] in response.text for side in question["sides"])
    assert response.text.count("&lt;script&gt;alert") == 1
    assert b"No reason matches" in admin_client.get("/studies/pilot/reasons/?q=zebra").content
    assert json.loads(command("report", "pilot", "--format", "json"))["reasons"]["total_typing_seconds"] == 5


def test_the_report_counts_replies_and_quotes_no_free_text(db):
    queries = [
        {
            "name": "tongue",
            "prompt": "Language?",
            "kind": "choice",
            "when": "before",
            "choices": ["Urdu", "Welsh"],
        },
        {"name": "more", "prompt": "More?", "kind": "text", "when": "before"},
    ]
    study = make_study(questionnaire=queries)
    for tongue in ("Urdu", "Urdu", "Welsh"):
        person = Person(study)
        body = {
            "answers": [],
            "questionnaire": {"when": "before", "replies": {"tongue": tongue, "more": "Secret"}},
        }
        headers = {"Authorization": f"Bearer {person.token}"}
        person.client.post("/api/v1/next", body, "application/json", headers=headers)
        person.work(1)
    text = command("report", "pilot", "--format", "md")
    assert "| Urdu | 2 | 0.67 |" in text and "Secret" not in text
