"""The Celery task, and the clock that starts with each worker."""

import logging
import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_ready, worker_shutdown
from django.db import close_old_connections

from jobs.clock import keep_time, sign_out
from jobs.models import Job
from jobs.running import run_job, worker_name

logger = logging.getLogger(__name__)
_stopping = threading.Event()


@shared_task(name="jobs.run")
def run(job_id: int) -> None:
    close_old_connections()
    if run_job(job_id):
        job = Job.objects.get(pk=job_id)
        if not job.routine or job.state == Job.State.FAILED:
            logger.info("%s: %s. %s", job, job.state, job.message)


@worker_ready.connect
def start_clock(sender: Any, **_: Any) -> None:
    queues = set(sender.app.amqp.queues.consume_from)
    threading.Thread(target=keep_time, args=(queues, _stopping), daemon=True).start()


@worker_shutdown.connect
def stop_clock(**_: Any) -> None:
    _stopping.set()
    sign_out(worker_name())
