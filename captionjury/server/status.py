"""The page that shows an admin the workers, their devices and the queues."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from captionjury.server.health import broker_answers, storage_answers
from jobs.models import QUEUES, Job, Worker, live_workers


def _workers() -> Iterator[tuple[Worker, list[str], Job | None]]:
    """Yield each live worker with its queues and its job."""
    running = {job.worker: job for job in Job.objects.filter(state=Job.State.RUNNING).defer("log", "result")}
    for name, group in groupby(live_workers().order_by("name", "queue"), attrgetter("name")):
        rows = [*group]
        yield rows[0], [row.queue for row in rows], running.get(name)


def _queue(name: str) -> dict[str, object]:
    jobs, now = Job.objects.filter(queue=name), timezone.now()
    queued = jobs.filter(state=Job.State.QUEUED).aggregate(count=Count("pk"), since=Min("created_at"))
    return {
        "name": name,
        "workers": live_workers().filter(queue=name).count(),
        "running": jobs.filter(state=Job.State.RUNNING).count(),
        "waiting": queued["count"],
        "seconds": (now - (queued["since"] or now)).total_seconds(),
    }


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
        "workers": [*_workers()],
        "queues": [*map(_queue, QUEUES)],
    }
    return render(request, "captionjury/status.html", context)
