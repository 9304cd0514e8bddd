from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from jobs.models import QUEUES, Job, served_queues, visible_jobs
from jobs.queueing import cancel


def overview(user: User | AnonymousUser) -> dict[str, Any]:
    """Build the context of jobs/table.html."""
    served = served_queues()
    jobs = visible_jobs(user).exclude(routine=True, state=Job.State.DONE).defer("log").order_by("-pk")
    return {"jobs": jobs[:50], "queues": [(queue, queue in served) for queue in QUEUES]}


def file_response(job: Job) -> FileResponse:
    if not job.has_file:
        raise Http404
    return FileResponse(
        default_storage.open(job.result["file"]), as_attachment=True, filename=job.result["file_name"]
    )


@login_required
def job_file(request: HttpRequest, job_id: int) -> FileResponse:
    return file_response(get_object_or_404(visible_jobs(request.user), pk=job_id, may_read=True))


@login_required
def job_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(visible_jobs(request.user), pk=job_id)
    return render(request, "jobs/job.html", {"job": job, "served": job.queue in served_queues()})


@login_required
@require_POST
def cancel_job(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(visible_jobs(request.user), pk=job_id)
    if not job.may_cancel:
        raise PermissionDenied
    cancel(job)
    return redirect(job)
