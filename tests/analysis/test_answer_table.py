"""Answers held by column."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from analysis.report.answer_table import AnswerTable, as_frame, compact, select
from annotation.files.answers import AnswerRow


def comparison(at: int) -> AnswerRow:
    when = f"2025-01-01T00:00:00.{at:06}+00:00" if at % 7 else ""
    return AnswerRow("zoë", "cross_pair", "x", "y", "ab"[at % 2], seconds=at / 4 or None, answered_at=when)


@pytest.mark.parametrize("count", [0, 1, 5001])
def test_the_rows_come_back_as_they_were(count):
    rows = [*map(comparison, range(count))]
    table = AnswerTable.of(iter(rows))
    assert [*table] == rows
    assert [*table.where(np.arange(count) % 3 == 1)] == rows[1::3]


def test_only_the_columns_that_vary_take_memory():
    tracemalloc.start()
    table = AnswerTable.of(map(comparison, range(10_000)))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    # 8 bytes for the answer, 8 for the seconds and 32 for the time.
    assert held / len(table) < 60


@pytest.mark.parametrize("chosen", [[True, False, True], [True] * 3, [False] * 3])
def test_selecting_rows_agrees_with_pandas(chosen):
    columns = [np.full(3, "x", object), np.full(3, np.nan), np.array([np.nan, 1, 1])]
    frame = as_frame(dict(zip("abc", map(compact, columns), strict=True)))
    selected = select(frame, np.array(chosen))
    pd.testing.assert_frame_equal(selected, frame[chosen])
    assert frame["c"].tolist()[1:] == [1, 1]
