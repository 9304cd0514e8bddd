"""Delete the stored files of a study that is being deleted. Every app keeps some."""

from collections.abc import Iterator
from typing import Any

from django.core.files.storage import default_storage
from django.dispatch import receiver

from annotation.models import Study
from annotation.study.deleting import deleting, remove_abandoned
from captioning.tuning.pruning import prune_prompts, queue_pruning_now_and_then
from jobs.clock import tick
from jobs.discarding import files_under
from jobs.models import Job

_UPLOADS = ("uploads/", "held/")

tick.connect(remove_abandoned)
tick.connect(queue_pruning_now_and_then)


@receiver(deleting)
def delete_study_files(study: Study, **_: Any) -> None:
    paths = [*files_under(f"reports/{study.pk}"), *files_under(f"models/{study.pk}")]
    for job in Job.objects.filter(subject=study.subject, routine=False).defer("log"):
        paths += _files_of(job)
    for path in paths:
        default_storage.delete(path)
    prune_prompts()


def _files_of(job: Job) -> Iterator[str]:
    if "file" in job.result:
        yield job.result["file"]
    # Other arguments hold users' text, which may look like a path.
    for name in ("table", "images", "annotations", "staged", "vectors"):
        if isinstance(path := job.arguments.get(name), str) and path.startswith(_UPLOADS):
            yield path
    if job.kind == "tune":
        from captioning.tuning.runs import folder_of, split_path  # slow to import

        yield from files_under(folder_of(job))
        yield split_path(job)
