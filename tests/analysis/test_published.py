"""Figures that others computed, from their own data."""

import json

import pytest

from tests.factories import command, make_study


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return [(path, tree)]
    return [leaf for key, branch in tree.items() for leaf in leaves(branch, (*path, key))]


def check_rating_study(report, shared):
    checked = 0
    for path, expected in leaves(json.loads((shared / "rating-study" / "expected.json").read_text())):
        figure = report
        for key in path:
            figure = figure.get(key, {})
        if figure != {}:
            checked += 1
            assert (figure["value"] if isinstance(figure, dict) else figure) == pytest.approx(
                expected, abs=1e-4
            ), path
    assert checked == 60


def test_the_rating_study_from_its_file(shared):
    check_rating_study(
        json.loads(command("analyze", shared / "rating-study" / "answers.csv", "--format", "json")), shared
    )


def test_the_rating_study_from_a_study(db, shared):
    make_study(images=0)
    command("import_answers", "pilot", shared / "rating-study" / "answers.csv")
    check_rating_study(json.loads(command("report", "pilot", "--format", "json")), shared)
