"""A finished run: its figures are in the job's result, and its items in the job's CSV file."""

import csv
import io

from django.core.files.storage import default_storage
from pydantic import BaseModel

from analysis.stats.estimates import Estimate
from annotation.files.writing import unguard
from annotation.models import Study
from captioning.core.clip_names import without_prompt
from captioning.kinds import METRICS
from jobs.models import Job
from learning.scheduling import jobs_of

FORMAT = 2
#: The file's first columns. One for each metric follows.
ITEM_COLUMNS = ("id", "image", "system", "caption", "ratings", "mean_rating", "comparisons", "win_share")
#: Its last column, if CHAIR was computed.
INVENTED = "invented_objects"
_FORMAT_1 = (
    "An earlier release computed these figures, with a plainer tokenizer than pycocoevalcap's and no prompt for "
    "CLIP-S. Compute them again before you set them beside published ones."
)


class MetricFigures(BaseModel, extra="allow"):
    """Each figure in `details` also has its bare value under its own key."""

    name: str
    variant: str
    lower_is_better: bool = False
    details: dict[str, Estimate]

    @property
    def label(self) -> str:
        return f"{self.name} ↓" if self.lower_is_better else self.name


class MetricTest(BaseModel):
    """Two metrics on the answers that they share, where `first` has the higher figure."""

    first: str
    second: str
    difference: Estimate
    p: float | None
    p_holm: float | None = None
    significant: bool = False


class FigureTests(BaseModel):
    conclusion: str
    pairs: list[MetricTest]


class CorpusFigures(BaseModel):
    items: int
    images: int
    metrics: dict[str, Estimate]
    note: str


class InventedObject(BaseModel):
    name: str
    captions: int


class SystemFigures(BaseModel):
    name: str
    items: int
    mean_rating: Estimate
    win_share: Estimate
    metrics: dict[str, Estimate]
    faults: dict[str, Estimate] = {}
    corpus: CorpusFigures | None = None
    invented_objects: list[InventedObject] = []


class MetricsResult(BaseModel):
    format: int = FORMAT
    study: str
    criterion: str
    encoder: str
    cutoff: int
    items_revision: int
    items: int
    references: int
    #: By task.
    answers: dict[str, int]
    metrics: list[MetricFigures]
    #: The metrics for which lower is better.
    faults: list[MetricFigures] = []
    #: By the figure's key.
    tests: dict[str, FigureTests] = {}
    systems: list[SystemFigures]
    #: Only in a study without systems.
    corpus: CorpusFigures | None = None
    invented_objects: list[InventedObject] = []
    notes: list[str]

    @property
    def every_metric(self) -> list[MetricFigures]:
        return [*self.metrics, *self.faults]


def last_run(study: Study) -> Job | None:
    return (
        jobs_of(study, METRICS).filter(state=Job.State.DONE, result__metrics__format__in=(1, FORMAT)).last()
    )


def read_result(job: Job) -> MetricsResult:
    """Read a run's figures. In format 1, CLIP-S had no prompt, so it loses its published name."""
    result = MetricsResult(**job.result["metrics"])
    if result.format == 1:
        result.notes.insert(0, _FORMAT_1)
        for metric in result.metrics:
            metric.name = without_prompt(metric.name)
        for system in result.systems:
            system.metrics = {without_prompt(name): mean for name, mean in system.metrics.items()}
    return result


def metric_columns(job: Job) -> dict[str, str]:
    """Give each metric's column in the run's stored file, by its name in `read_result`. Faults are left out."""
    stored = job.result["metrics"]["metrics"]
    return {shown.name: each["name"] for shown, each in zip(read_result(job).metrics, stored, strict=True)}


def is_stale(study: Study, job: Job) -> bool:
    result = job.result["metrics"]
    return (result["cutoff"], result["items_revision"]) != (study.revision, study.items_revision)


def read_csv(job: Job) -> str:
    """Read a run's file of items, with its metrics named as `read_result` names them."""
    with default_storage.open(job.result["file"]) as file:
        text = file.read().decode()
    if job.result["metrics"]["format"] > 1:
        return text
    header, end, rows = text.partition("\n")
    return ",".join(map(without_prompt, header.split(","))) + end + rows


def read_items(job: Job) -> list[dict[str, str]]:
    rows = csv.reader(io.StringIO(read_csv(job), newline=""))
    columns = next(rows)
    return [dict(zip(columns, [*map(unguard, row[:4]), *row[4:]], strict=True)) for row in rows]
