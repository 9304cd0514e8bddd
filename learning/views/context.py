from django.http import HttpRequest

from annotation.models import Study
from annotation.study.members import can_edit
from jobs.models import Job, served_queues


def job_context(request: HttpRequest, study: Study, job: Job | None) -> dict[str, object]:
    """Gather what every page that starts and follows a job shows."""
    served = job and job.queue in served_queues()
    return {"study": study, "job": job, "served": served, "can_edit": can_edit(request.user, study)}
