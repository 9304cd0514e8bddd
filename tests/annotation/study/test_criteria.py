"""Every output that takes one criterion takes the same one by default."""

import json

import pytest

from annotation.study.counting import choose_criterion
from tests.factories import command, make_study


@pytest.mark.parametrize(
    ("answered", "default"),
    [
        ([], "help"),
        ([("truth", "person"), ("help", "person")], "help"),
        ([("style", "person"), ("truth", "person")], "truth"),
        ([("style", "person"), ("brevity", "person")], "style"),
        ([("help", "model"), ("help", "unattributed"), ("truth", "person")], "truth"),
    ],
)
def test_the_default_is_the_first_criterion_that_annotators_answered(db, write, answered, default):
    study = make_study(criteria=["help", "truth"])
    lines = [f"{kind},{kind},{name},i{at}c0,i{at}c1,a" for at, (name, kind) in enumerate(answered)]
    if lines:
        command(
            "import_answers",
            "pilot",
            write("\n".join(["annotator,annotator_kind,criterion,item_a,item_b,answer", *lines])),
        )
    assert (
        choose_criterion(study)
        == json.loads(command("report", "pilot", "--format=json"))["criterion"]
        == default
    )
    for table in ("preferences", "scores"):
        assert command("export", "pilot", table) == command("export", "pilot", table, "--criterion", default)
