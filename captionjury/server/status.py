"""The page that shows an admin the workers, their devices and the queues."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from captionjury.server.health import broker_answers, storage_answers
from jobs.models import QUEUES, Job, live_workers


@dataclass
class WorkerStatus:
    name: str
    device: str
    seen_at: datetime
    job: Job | None
    queues: list[str]


@dataclass
class QueueStatus:
    name: str
    workers: int
    running: int
    waiting: int
    #: How long its oldest queued job has waited.
    seconds: float


def _workers() -> list[WorkerStatus]:
    running = {job.worker: job for job in Job.objects.filter(state=Job.State.RUNNING).defer("log", "result")}
    workers: dict[str, WorkerStatus] = {}
    for row in live_workers().order_by("name", "queue"):
        first = WorkerStatus(row.name, row.device, row.seen_at, running.get(row.name), [])
        workers.setdefault(row.name, first).queues.append(row.queue)
    return [*workers.values()]


def _queue(name: str) -> QueueStatus:
    jobs, now = Job.objects.filter(queue=name), timezone.now()
    queued = jobs.filter(state=Job.State.QUEUED).aggregate(count=Count("pk"), since=Min("created_at"))
    workers, running = live_workers().filter(queue=name), jobs.filter(state=Job.State.RUNNING)
    waited = now - (queued["since"] or now)
    return QueueStatus(name, workers.count(), running.count(), queued["count"], waited.total_seconds())


@login_required
def status_page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_staff:
        raise PermissionDenied
    context = {
        "version": settings.VERSION,
        "database": connection.display_name,
        "broker_answers": broker_answers(),
        "bucket": settings.S3_BUCKET,
        "storage_answers": storage_answers(),
        "address": request.META.get("REMOTE_ADDR"),
        "proxy_unheard": settings.PUBLIC_URL.startswith("https:") and not request.is_secure(),
        "workers": _workers(),
        "queues": [*map(_queue, QUEUES)],
    }
    return render(request, "captionjury/status.html", context)
