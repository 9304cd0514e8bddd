"""Settle what was under way at the moment of the backup."""

from django.core.files.storage import default_storage

from analysis.models import StoredReport
from jobs.models import Job, Worker
from jobs.queueing import release_jobs_of


def resume() -> None:
    Worker.objects.all().delete()
    for worker in set(Job.objects.filter(state=Job.State.RUNNING).values_list("worker", flat=True)):
        release_jobs_of(worker)
    # Their wake-ups went to another broker.
    Job.objects.filter(state=Job.State.QUEUED).update(woken_at=None)
    _forget_vanished_files()


def _forget_vanished_files() -> None:
    """Forget downloads and reports that were deleted before the backup reached them. Both can be made again."""
    for job in Job.objects.filter(result__has_key="file"):
        if not default_storage.exists(job.result.pop("file")):
            job.save(update_fields=["result"])
    for report in StoredReport.objects.all():
        from analysis.report.formats import FORMATS  # slow to import

        if not all(default_storage.exists(f"{report.prefix}.{name}") for name in FORMATS):
            report.delete()
