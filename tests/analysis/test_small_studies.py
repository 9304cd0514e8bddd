"""Any study, however small or lopsided, gets a report in every format."""

import io
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from analysis.report.formats import FORMATS
from annotation.files.answers import AnswerRow
from tests.analysis.reports import report
from tests.factories import command

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
UNDEFINED = re.compile(r"\b(nan|inf|None)\b")


def pilot(seed):
    """Few people and items, very unequal loads, and any of the columns missing or constant."""
    rng = np.random.default_rng(seed)
    people, items = rng.choice([1, 2, 3, 8]), rng.choice([2, 4, 6, 12, 30])
    tasks = rng.choice(["rating", "rating", "cross_pair", "same_image"], rng.integers(1, 7))
    truth = rng.choice([rng.integers(1, 4, items), rng.normal(size=items), np.full(items, np.nan)])
    systems = rng.choice([["s", "t", "u"], ["s", "t", ""], ["", "", ""]])[rng.integers(3, size=items)]
    choices = [["a"], ["a", "b"], ["a", "b", "tie"], ["tie"]][rng.choice(4, p=[0.1, 0.4, 0.4, 0.1])]
    times = [[None], [2.0], [0.0, 2.0, None], rng.lognormal(1.5, 0.5, 50).tolist()][min(rng.integers(6), 3)]
    loads, top, pictured = rng.dirichlet(np.ones(people)), rng.choice([1, 2, 5]), rng.random() < 0.8

    def facts(side, item):
        return {
            f"truth_{side}": None if np.isnan(truth[item]) else float(truth[item]),
            f"system_{side}": str(systems[item]),
            f"image_{side}": f"m{item // 2}" * pictured,
            f"length_{side}": 10 + int(item) % 5,
        }

    rows = []
    for at in range(rng.choice([1, 3, 10, 50, 300])):
        task, a = str(rng.choice(tasks)), rng.integers(items)
        row = AnswerRow(f"p{rng.choice(people, p=loads)}", task, f"x{a}", "", float(rng.integers(top) + 1))
        row = row._replace(seconds=times[rng.integers(len(times))], **facts("a", a))
        b = a ^ 1 if task == "same_image" or items == 2 else (a + 2) % items
        if task != "rating":
            row = row._replace(item_b=f"x{b}", answer=str(rng.choice(choices)), **facts("b", b))
        rows.append(row._replace(answered_at=f"2026-01-01T10:{at // 60:02}:{at % 60:02}+00:00"))
    return rows


def unexplained(tree, path=()):
    """The paths of values, intervals and p-values that are null with no reason beside them or inside a sibling."""
    if isinstance(tree, list):
        return [found for at, each in enumerate(tree) for found in unexplained(each, (*path, at))]
    if not isinstance(tree, dict):
        return []
    explained = any(isinstance(each, dict) and each.get("reason") for each in (tree, *tree.values()))
    own = [(*path, key) for key in ("value", "score", "ci95", "p_two_sided") if tree.get(key, 0) is None]
    return own * (not explained) + [
        found for key, each in tree.items() for found in unexplained(each, (*path, key))
    ]


def check(rows, formats):
    result = report(rows)
    assert unexplained(json.loads(FORMATS["json"].write(result))) == []
    for name in formats:
        written = FORMATS[name].write(result)
        if name == "xlsx":
            written = repr(
                [
                    [*filter(None, row)]
                    for each in openpyxl.load_workbook(io.BytesIO(written))
                    for row in each.values
                ]
            )
        else:
            written = re.sub(r"data:image[^\"]+", "", written.decode())
        assert not UNDEFINED.search(written), name


@pytest.mark.parametrize("seed", range(60))
def test_what_is_undefined_is_null_with_a_reason(seed):
    # Charts are slow to draw.
    check(pilot(seed), ["md", "latex", "xlsx", "html"] if seed % 10 == 0 else ["md", "latex"])


def test_a_missing_p_value_is_null_with_a_reason():
    file = Path(__file__).with_name("files") / "pilot-with-no-p-value.csv"
    figures = json.loads(command("analyze", file, "--format", "json"))
    matched = [each.get("matched_difficulty", {}) for each in figures["reliability_hypothesis"].values()]
    [missing] = [
        test for each in matched if (test := each.get("ties_dropped")) and test["p_two_sided"] is None
    ]
    assert missing["reason"]
    assert not UNDEFINED.search(command("analyze", file, "--format", "md"))
