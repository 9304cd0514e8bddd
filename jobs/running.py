"""Claim a job, run its handler, and keep its row up to date."""

import logging
import os
import secrets
import socket
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs.errors import UserError
from jobs.kinds import KINDS
from jobs.models import HEARTBEAT_SECONDS, SILENCE, Job
from jobs.queueing import MAX_ATTEMPTS, release_jobs_of

logger = logging.getLogger(__name__)

#: The database is restarting, out of reach or out of space.
OUTAGES = (OperationalError, InterfaceError)


class Cancelled(Exception):
    """The job was cancelled, or handed to another worker."""


class Run:
    """One attempt at a job: what a handler reports through."""

    def __init__(self, job: Job, echo: Callable[[str], None] | None = None) -> None:
        self.job = job
        self.result: dict[str, Any] = {}
        self._echo = echo
        self._stopped = False
        self._progress: dict[str, Any] = {}
        self._inputs: list[str] = []
        self._warnings: list[str] = []
        # Naming the attempt shuts out a worker that was given up for dead and then came back.
        self._row = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempt=job.attempt)

    def log(self, line: str) -> None:
        stamped = f"{timezone.now():%H:%M:%S} {line}\n"
        self._row.update(log=Concat(F("log"), Value(stamped), output_field=TextField()))
        if self._echo:
            self._echo(line)

    def warn(self, warning: str) -> None:
        """Add a line to the closing message, however the job ends."""
        self._warnings.append(warning)

    def progress(self, fraction: float, message: str) -> None:
        """Note progress for the heartbeat to store, cheaply enough for an inner loop. May raise `Cancelled`."""
        self._progress = self._progress | {"progress": fraction, "message": message}
        if self._stopped:
            raise Cancelled

    def show(self, **values: Any) -> None:
        """Add to the result, for the job's page to show while it is still running."""
        self.result = self.result | values
        self._progress = self._progress | {"result": dict(self.result)}

    def keep_file(self, content: bytes | File, name: str) -> None:
        """Store what the job made, for download under this name."""
        file = ContentFile(content) if isinstance(content, bytes) else content
        self.result |= {
            "file": default_storage.save(f"results/{secrets.token_hex(16)}", file),
            "file_name": name,
        }

    def discard_when_over(self, *paths: str) -> None:
        """Delete these inputs when the job ends, but not after an interrupted attempt, since another will follow."""
        self._inputs += filter(None, paths)

    def check(self) -> None:
        """Ask the database whether to go on. Call it before a step that cannot be taken back."""
        self.beat()
        if self._stopped:
            raise Cancelled

    def beat(self) -> None:
        owned = self._row.update(heartbeat_at=timezone.now(), **self._progress)
        if not owned or self._row.filter(cancel_requested=True).exists():
            self._stopped = True

    def finish(self, state: str, message: str) -> None:
        message = "\n".join([message, *self._warnings])
        done = {"progress": 1} if state == Job.State.DONE else {}
        if self._row.update(
            state=state, message=message, result=self.result, finished_at=timezone.now(), **done
        ):
            for path in self._inputs:
                default_storage.delete(path)

    def hand_back(self, message: str) -> None:
        self._row.update(state=Job.State.QUEUED, woken_at=None, message=message)


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def run_job(job_id: int, echo: Callable[[str], None] | None = None) -> bool:
    """Run the job if it is still unclaimed, and say whether it was."""
    now = timezone.now()
    # The broker may deliver twice; whoever flips the state first owns the job.
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        attempt=F("attempt") + 1,
        worker=worker_name(),
        started_at=now,
        heartbeat_at=now,
        message="",
    )
    if not claimed:
        return False
    run = Run(Job.objects.get(pk=job_id), echo)
    finished = threading.Event()
    heart = threading.Thread(target=_beat_until, args=(run, finished), daemon=True)
    heart.start()
    try:
        _record(run, *_call_handler(run))
    except (KeyboardInterrupt, SystemExit):
        release_jobs_of(worker_name())
        raise
    finally:
        finished.set()
        heart.join()
    return True


def _call_handler(run: Run) -> tuple[str, str, str]:
    """Call the handler. Returns the job's next state, its message, and any traceback."""
    try:
        handler = import_string(KINDS[run.job.kind].handler)
        return Job.State.DONE, handler(run, **run.job.arguments), ""
    except Cancelled:
        return Job.State.CANCELLED, "Cancelled.", ""
    except UserError as error:
        return Job.State.FAILED, str(error), ""
    except OUTAGES as error:
        state = Job.State.QUEUED if run.job.attempt < MAX_ATTEMPTS else Job.State.FAILED
        return state, f"The database could not be used: {error}", traceback.format_exc()
    except Exception as error:
        return Job.State.FAILED, f"{type(error).__name__}: {error}", traceback.format_exc()


def _record(run: Run, state: str, message: str, trace: str) -> None:
    """Wait out a short outage, or finished work would be done again and a failure would lose its reason."""
    deadline = time.monotonic() + SILENCE.total_seconds()
    while True:
        try:
            if trace:
                run.log(trace)
                trace = ""
            return run.hand_back(message) if state == Job.State.QUEUED else run.finish(state, message)
        except OUTAGES:
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(0.5)


def _beat_until(run: Run, finished: threading.Event) -> None:
    while not finished.wait(HEARTBEAT_SECONDS):
        try:
            run.beat()
        except Error as error:
            logger.warning("No heartbeat for “%s”: %s", run.job, error)
            connection.close()
    connection.close()
