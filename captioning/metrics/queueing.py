"""Ask for a study's metrics."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.contrib.auth.models import User

from annotation.models import Item, Study
from annotation.study.counting import choose_criterion
from annotation.study.purposes import Purpose
from captioning.extra import require
from captioning.kinds import METRICS
from captioning.metrics.object_files import Objects
from captioning.metrics.stored import last_run
from jobs.errors import UserError
from jobs.models import Job
from learning.scheduling import queue_for

# People and earlier rating columns: no model, no simulation, and no question that the encoder helped to choose.
HUMAN = Purpose.EARLIER_RATINGS


@dataclass
class ObjectLists:
    """What a user gave for CHAIR. It is kept in the job's arguments, and the next run begins with it."""

    objects: Objects = field(default_factory=dict)
    vocabulary: list[list[str]] = field(default_factory=list)

    @classmethod
    def of_last_run(cls, study: Study) -> "ObjectLists":
        job = last_run(study)
        return cls(**job.arguments.get("lists", {})) if job else cls()


def queue_metrics(
    study: Study,
    criterion: str = "",
    pac: Path | None = None,
    user: User | None = None,
    *,
    lists: ObjectLists,
) -> Job:
    """Queue the metrics. `pac` is a path on the worker's machine, so it must never come from a page."""
    require("pycocoevalcap", "nltk")
    criterion = choose_criterion(study, criterion)
    if not Item.objects.of(study).exclude(caption="").exists():
        raise UserError(f"{study.slug} has no captions to measure. Import its items first.")
    if pac and not pac.is_file():
        raise UserError(f"{pac} is not a file.")
    checkpoint = str(pac.absolute()) if pac else ""
    title = f"Metrics for {study.slug}"
    return queue_for(study, METRICS, title, user, criterion=criterion, pac=checkpoint, lists=asdict(lists))
