"""Follow a job from the command line."""

import time
from collections.abc import Callable

from jobs.errors import UserError
from jobs.models import Job, served_queues
from jobs.queueing import cancel, recover
from jobs.running import run_job

#: Between looks at the job. They grow rarer, since each takes processor time from annotators.
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 2.0


def wait_for(job: Job, echo: Callable[[str], None]) -> Job:
    """Wait until the job has ended well. If no worker serves its queue, this process claims it."""
    shown, pause = 0, FIRST_PAUSE
    try:
        while job.active:
            recover()
            if job.queue not in served_queues() and run_job(job.pk, echo):
                job.refresh_from_db()
                shown = len(job.log)
                continue
            time.sleep(pause)
            pause = min(pause * 1.05, LONGEST_PAUSE)
            job.refresh_from_db()
            for line in job.log[shown:].splitlines():
                echo(line)
            shown = len(job.log)
    except KeyboardInterrupt:
        cancel(job)
        raise
    if job.state != Job.State.DONE:
        raise UserError(job.message)
    return job
