"""The Tuning page."""

from functools import partial
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis.drawing import svg_address
from annotation.images.storage import signed_url
from annotation.models import Image, Study
from annotation.views.researchers import own_study
from captioning.kinds import COMPARE
from captioning.tuning.charts import curves_chart
from captioning.tuning.comparing import ComparisonForm
from captioning.tuning.defaults import CAPTIONER, METHOD_NAMES
from captioning.tuning.forms import TuningForm
from captioning.tuning.runs import folder_of, prompt_warning, resume, suggested_slug, tuning_jobs
from jobs.errors import UserError
from jobs.models import Job
from jobs.queueing import cancel
from jobs.views import file_response
from learning.scheduling import jobs_of
from learning.views.context import job_context

_LISTED = 30


@login_required
def tuning_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=request.method == "POST")
    form = TuningForm(study, request.POST or None)
    if form.submit(request):
        return redirect("tuning", slug)
    jobs, asked = tuning_jobs(study), request.GET.get("run", "")
    job = get_object_or_404(jobs, pk=int(asked)) if asked.isdecimal() and len(asked) < 19 else jobs.first()
    # A resumed run is listed once, as its latest job.
    runs = {folder_of(each): each for each in reversed(jobs[:_LISTED])}
    latest_first = sorted(runs.values(), key=lambda each: -each.pk)
    context = job_context(request, study, job) | {"form": form, "captioner": CAPTIONER, "runs": latest_first}
    return render(request, "captioning/tuning.html", context | (_shown(study, job) if job else {}))


def _shown(study: Study, job: Job) -> dict[str, object]:
    examples = job.result.get("examples", [])
    images = Image.objects.of(study).in_bulk([each["image"] for each in examples if each["image"]])
    options = job.arguments["options"]
    chart = job.result.get("checks") and svg_address(partial(curves_chart, job.result))
    pictured = [
        each | {"url": signed_url(images[each["image"]])} for each in examples if each["image"] in images
    ]
    return {
        "options": options,
        "method": METHOD_NAMES[options["method"]],
        "chart": chart,
        "prompt_warning": prompt_warning(job),
        "examples": pictured,
        "suggested_slug": suggested_slug(study, job),
        "comparison": jobs_of(study, COMPARE).filter(arguments__tuning_id=job.pk).last(),
    }


@login_required
def download_adapter(request: HttpRequest, slug: str, number: int) -> FileResponse:
    return file_response(get_object_or_404(tuning_jobs(own_study(request, slug)), pk=number))


@login_required
@require_POST
def cancel_tuning(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    cancel(get_object_or_404(tuning_jobs(own_study(request, slug, editing=True)), pk=number))
    return redirect("tuning", slug)


@login_required
@require_POST
def resume_tuning(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    study = own_study(request, slug, editing=True)
    try:
        resume(study, get_object_or_404(tuning_jobs(study), pk=number).pk, cast(User, request.user))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("tuning", slug)


@login_required
@require_POST
def compare_tuned(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    study = own_study(request, slug, editing=True)
    get_object_or_404(tuning_jobs(study), pk=number)
    try:
        job = ComparisonForm(study, request.POST, run=number).queue(cast(User, request.user))
    except UserError as error:
        messages.error(request, str(error))
        return redirect(f"{reverse('tuning', args=[slug])}?run={number}")
    return redirect(job)
