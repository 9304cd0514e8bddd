"""An export reads items and annotators after their answers, so they may have changed in between."""

import pytest

from annotation.exporting import answer_columns as exporting
from annotation.importing.answers import import_answers
from annotation.importing.undoing import undo_import
from annotation.study.creating import create_study
from jobs.errors import UserError

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("undone", [1, 2], ids=["its items go", "its items are blanked"])
def test_an_undo_stops_an_export_that_would_mix_two_states(tmp_path, monkeypatch, undone):
    study = create_study("s", {})
    (first := tmp_path / "a.csv").write_text("annotator,item_a,answer\np,i,3\np,j,4\n")
    import_answers(study, first)
    if undone == 2:
        (second := tmp_path / "b.csv").write_text("annotator,item_a,answer,truth_a\nq,i,1,2\nq,j,2,5\n")
        import_answers(study, second)
    study.refresh_from_db()
    # PostgreSQL's cursor keeps the answers as they were, while later queries see the undo.
    monkeypatch.setattr(exporting, "_ANSWERS_A_PART", 1)
    stored = [*exporting._stored_columns(study, study.revision, "")][:2]
    monkeypatch.setattr(exporting, "_stored_columns", lambda *_: stored)
    parts = exporting.answer_columns(study, study.revision)
    assert next(parts)["truth_a"] == ((2,) if undone == 2 else (None,))
    undo_import(study, undone)
    with pytest.raises(UserError, match="An import was undone"):
        next(parts)
