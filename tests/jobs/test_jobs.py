import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from celery import current_app
from django.db import connection
from django.utils import timezone

from jobs.clock import sign_in
from jobs.errors import UserError
from jobs.kinds import declare
from jobs.models import Job
from jobs.queueing import cancel, enqueue, recover
from jobs.running import Run, run_job

TRIAL = declare("trial", queue="general", handler="tests.jobs.test_jobs.trial")


def trial(run, then=""):
    run.log("ran")
    if then == "mistake":
        raise UserError("Row 3 is wrong.")
    if then == "cancel":
        cancel(run.job)
        run.check()
    return {"": "Fine."}[then]


def fall_silent():
    Job.objects.update(state="running", heartbeat_at=timezone.now() - timedelta(minutes=5))


def at_once(action, threads=8):
    barrier = threading.Barrier(threads)

    def act(_):
        barrier.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(act, range(threads)))


@pytest.mark.parametrize(
    ("then", "state", "message"),
    [
        ("", "done", "Fine."),
        ("mistake", "failed", "Row 3 is wrong."),
        ("crash", "failed", "KeyError: 'crash'"),
        ("cancel", "cancelled", "Cancelled."),
    ],
)
def test_a_job_ends_with_its_reason(db, then, state, message):
    run_job(enqueue(TRIAL, "Trial", then=then).pk)
    job = Job.objects.get()
    assert (job.state, job.message) == (state, message)


def test_racing_workers_queue_and_run_a_job_once(transactional_db):
    [job_id] = {job.pk for job in at_once(lambda: enqueue(TRIAL, "Trial", key="same"))}
    assert sum(at_once(lambda: run_job(job_id))) == 1
    assert Job.objects.get().log.count("ran") == 1


def test_a_cancelled_job_never_starts(db):
    job = enqueue(TRIAL, "Trial")
    cancel(job)
    assert not run_job(job.pk)


def test_a_silent_job_is_queued_again_and_its_old_worker_shut_out(db):
    job = enqueue(TRIAL, "Trial")
    fall_silent()
    old = Run(Job.objects.get())
    recover()
    assert Job.objects.get().state == "queued"
    Job.objects.update(state="running", attempt=job.attempt + 1)
    old.finish("done", "From the dead.")
    assert Job.objects.get().state == "running"


def test_a_job_that_keeps_killing_its_worker_fails(db):
    enqueue(TRIAL, "Trial")
    fall_silent()
    Job.objects.update(attempt=3)
    recover()
    assert Job.objects.get().state == "failed"


def test_a_wake_up_that_the_broker_lost_is_repeated(transactional_db, monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(current_app, "send_task", refuse)
    job, sent = enqueue(TRIAL, "Trial"), []
    monkeypatch.setattr(current_app, "send_task", lambda name, args, **_: sent.extend(args))
    Job.objects.update(woken_at=timezone.now() - timedelta(minutes=1))
    sign_in({"general"})
    recover()
    assert sent == [job.pk]
