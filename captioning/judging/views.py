"""The Judge page."""

from typing import cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from analysis.report.assembly import Options
from analysis.report.layout.judges import judges_section
from analysis.stored import is_long
from analysis.studies import study_judges
from annotation.study.members import can_edit
from annotation.views.researchers import own_study
from captioning.judging import options
from captioning.judging.forms import JudgeForm
from captioning.judging.kinds import JUDGE
from captioning.judging.results import count_calls, judges, requests_made
from captioning.models import Call
from jobs.errors import UserError
from jobs.models import served_queues
from learning.scheduling import latest_job

LATEST = 10


@login_required
def judge_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=request.method == "POST")
    job = latest_job(study, JUDGE)
    form = JudgeForm(study, request.POST if request.method == "POST" else None)
    if job:
        # The same options resume the job.
        form.initial = job.arguments | ({"model": options.ENDPOINT} if job.arguments["remote"] else {})
    try:
        if form.is_valid():
            form.queue(cast(User, request.user))
            return redirect("judge", slug)
    except UserError as error:
        form.add_error(None, str(error))
    counts = [count_calls(judge) for judge in judges(study)]
    calls = Call.objects.filter(judge__study=study).select_related("first", "second")
    context = {
        "study": study,
        "form": form,
        "job": job,
        "served": JUDGE.queue in served_queues(),
        "can_edit": can_edit(request.user, study),
        "judges": counts,
        "latest": calls.exclude(state=Call.State.SENT).order_by("-pk")[:LATEST],
        "endpoint": options.endpoint_model(),
        "requests": requests_made(study),
    }
    if any(each["answers"] for each in counts) and not (job and job.active) and not is_long(study):
        criterion, figures = study_judges(study, Options())
        context["sections"] = [judges_section(figures, criterion)] * bool(figures)
    return render(request, "captioning/judge.html", context)
