"""One search for examples, as the page, the command and the API make it."""

from dataclasses import dataclass

import pandas as pd
from django.core.files.storage import default_storage

from analysis.examples import totals
from analysis.examples.figure import MOST_CASES, draw_figure
from analysis.examples.filters import METRIC, Filters, Metric, require
from analysis.examples.finding import Found, find_cases
from analysis.examples.reading import Case, read_cases
from analysis.summaries import Counted, current_totals
from annotation.files.writing import unguard
from annotation.models import Study
from annotation.study.names import Disclosure
from captioning.metrics.stored import last_run, metric_columns
from jobs.errors import UserError

#: A figure of no named images takes this many of the first that match.
FIGURE_CASES = 3


@dataclass(frozen=True)
class Examples:
    """The matching cases. Slicing reads them in full, so a paginator can take it."""

    study: Study
    filters: Filters
    reader: Disclosure
    counted: Counted[pd.DataFrame]
    metric: Metric | None
    found: Found

    def __len__(self) -> int:
        return len(self.found.cases)

    def __getitem__(self, part: slice) -> list[Case]:
        return read_cases(self.study, self.found.cases.iloc[part], self.filters, self.metric, self.reader)

    def figure(self, file_format: str) -> bytes:
        if len(self.filters.images) > MOST_CASES:
            raise UserError(
                f"A figure takes at most {MOST_CASES} images, and {len(self.filters.images)} were chosen."
            )
        return draw_figure(
            self.study, self[: MOST_CASES if self.filters.images else FIGURE_CASES], file_format
        )


def find_examples(study: Study, filters: Filters, reader: Disclosure, *, wait: bool = False) -> Examples:
    """With `wait`, a large study's answers are added up now, and not by a job."""
    metric = _metric(study, filters.metric) if filters.show == METRIC else None
    counted = Counted(totals.count(study), study.revision) if wait else current_totals(study)
    return Examples(
        study, filters, reader, counted, metric, find_cases(study, filters, counted.value, metric, reader)
    )


def metric_names(study: Study) -> list[str]:
    run = last_run(study)
    return list(metric_columns(run)) if run and "file" in run.result else []


def _metric(study: Study, name: str) -> Metric:
    run, names = last_run(study), metric_names(study)
    if not (run and names and default_storage.exists(run.result["file"])):
        raise UserError("No metric has been computed for this study yet. Compute the metrics first.")
    columns = metric_columns(run)
    # A renamed metric still answers to the name that it was stored under.
    name = {column: shown for shown, column in columns.items()}.get(name, name) or names[0]
    require("metric", name, names)
    column = columns[name]
    with default_storage.open(run.result["file"]) as file:
        table = pd.read_csv(
            file, usecols=["id", column], dtype={"id": str}, keep_default_na=False, na_values={column: [""]}
        )
    values = pd.Series(table[column].to_numpy(float), index=table["id"].map(unguard))
    return Metric(name, values, stale=run.result["metrics"]["items_revision"] != study.items_revision)
