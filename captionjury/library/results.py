"""A report's figures, with its main tables as DataFrames."""

import math
from html import escape
from typing import Any

import pandas as pd

_NUMBERS = ("score", "win_rate", "ci95_low", "ci95_high")


class Results:
    def __init__(self, figures: dict[str, Any]) -> None:
        #: The JSON report.
        self.figures = figures

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each system, best first."""
        return _frame(self.figures["systems"], ["name", "score", "ci95", "n", "group"])

    @property
    def verdicts(self) -> pd.DataFrame:
        """A row for each pair of systems."""
        return _frame(self.figures["verdicts"], ["first", "second", "verdict", "win_rate", "ci95"])

    def __repr__(self) -> str:
        return "\n".join(self._sentences())

    def _repr_html_(self) -> str:
        paragraphs = [f"<p>{escape(text)}</p>" for text in self._sentences()]
        tables = [
            table.drop(columns="ci95").to_html(
                index=False, max_rows=60, float_format="{:.3f}".format, na_rep="–"
            )
            for table in (self.verdicts, self.leaderboard)
            if len(table)
        ]
        # The classes keep a notebook from reading dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(paragraphs + tables)}</div>'

    def _sentences(self) -> list[str]:
        said = dict.fromkeys([*self.figures["findings"], *self.figures["cautions"], *self._on_judges()])
        return [*said] or ["No answer counts towards a report yet."]

    def _on_judges(self) -> list[str]:
        return [
            f"{judge['annotator']}, {task}: {figures['alt_test']['sentence']}"
            for judge in self.figures["judges"]
            for task, figures in judge["tasks"].items()
            if "alt_test" in figures  # an older server's report has none
        ]


def _frame(records: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    """Make a table of these keys, followed by the two ends of `ci95` and the `reason` for a missing figure."""
    rows = []
    for record in records:
        low, high = record["ci95"] or (math.nan, math.nan)
        rows.append([*(record[key] for key in keys), low, high, record.get("reason", "")])
    frame = pd.DataFrame(rows, columns=[*keys, "ci95_low", "ci95_high", "reason"])
    return frame.astype({name: float for name in _NUMBERS if name in frame})
