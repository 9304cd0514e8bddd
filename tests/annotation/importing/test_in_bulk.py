"""The column-wise writers, against plain row-by-row statements of their rules."""

import csv
import io
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.files.writing import Export, guard, lines
from annotation.importing import bulk
from annotation.importing.answers import import_answers
from annotation.importing.repeats import Repeats
from annotation.models import Answer
from annotation.study.creating import create_study


def test_repeats_and_first_answers_match_a_count_row_by_row():
    rng = random.Random(0)
    choices = {
        "task": ["cross_pair", "same_image"],
        "item_a": [1, 300, 2**33],
        "item_b": [0, 1, 300],
        "annotator": [7, 70_000],
        "origin": ["fixed", "audit"],
        "criterion": ["match", "fixed"],
    }
    rows = [{name: rng.choice(values) for name, values in choices.items()} for _ in range(600)]
    found, seen, firsts, expected = Repeats(), Counter(), {}, []
    for at, row in enumerate(rows):
        row["earlier"] = 2 if row["annotator"] == 7 else 0
        key = (row["task"], *sorted((row["item_a"], row["item_b"])))
        seen[slot := (key, row["annotator"], row["criterion"])] += 1
        repeat = row["earlier"] + seen[slot]
        expected.append((repeat, firsts.setdefault((key, row["origin"], repeat), at)))
    for start in range(0, len(rows), 3):
        found.add({name: [row[name] for row in rows[start : start + 3]] for name in rows[0]})
    assert [*zip(*found.close(), strict=True)] == expected


@pytest.mark.parametrize("width", [1, 2, 5])
def test_csv_is_what_the_standard_library_writes(width):
    rng = random.Random(width)
    cells = [
        None,
        "",
        "a",
        "a,b",
        'a"b',
        "a\nb",
        "a\rb",
        "\ta",
        " a",
        "=1",
        "'=1",
        "'a",
        "-1",
        "-a",
        "@",
        "é",
    ]
    cells += [True, False, 0, 1, -1, 1.0, 0.0, -0.0, 1e22, 0.1]

    def plain(row):
        shown = [guard(each) if isinstance(each, str) else each for each in row]
        csv.writer(out := io.StringIO()).writerow(
            [str(each).lower() if isinstance(each, bool) else each for each in shown]
        )
        return out.getvalue().removesuffix("\r\n") + "\n"

    for _ in range(300):
        columns = [rng.choices(rng.sample(cells, rng.randint(1, 3)), k=4) for _ in range(width)]
        header, *rows = zip(*columns, strict=True)
        assert "".join(lines(Export(header, rows), "csv")) == "".join(map(plain, [header, *rows]))


@pytest.mark.django_db
def test_every_size_of_statement_keeps_the_rows_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "_ROWS_A_STATEMENT", (10, 3, 1))
    rows = "".join(f"p,i{at},{at % 5 + 1},{at}\n" for at in range(27))
    (file := tmp_path / "a.csv").write_text(f"annotator,item_a,answer,seconds\n{rows}")
    import_answers(create_study("s", {}), file)
    stored = Answer.objects.order_by("pk").values_list("question__item_a__code", "value", "seconds")
    assert [*stored] == [(f"i{at}", at % 5 + 1, at) for at in range(27)]


@pytest.mark.django_db
@pytest.mark.parametrize(("seconds_ago", "at_work"), [(1, True), (60, False), (-3600, False)])
def test_transactions_are_short_only_while_annotators_work_on_sqlite(tmp_path, seconds_ago, at_work):
    (file := tmp_path / "a.csv").write_text(f"annotator,item_a,answer,answered_at\np,i,3,{timezone.now()}\n")
    import_answers(create_study("s", {}), file)
    alone = bulk.Pace().rows
    Answer.objects.update(batch=None, answered_at=timezone.now() - timedelta(seconds=seconds_ago))
    assert (bulk.Pace().rows < alone / 10) == (at_work and connection.vendor == "sqlite")
