"""The Judge page."""

from dataclasses import replace

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from analysis.report.layout.judges import judges_section
from analysis.stored import JUDGES, is_long, read_stored, stored_context, stored_report
from analysis.studies import study_judges
from annotation.models import Study
from annotation.views.researchers import own_study
from captioning.judging import options
from captioning.judging.calls import count_calls
from captioning.judging.forms import JudgeForm
from captioning.judging.results import judges, requests_made
from captioning.kinds import JUDGE
from captioning.models import Call
from learning.scheduling import latest_job
from learning.views.context import job_context

LATEST = 10


@login_required
def judge_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=request.method == "POST")
    job = latest_job(study, JUDGE)
    form = JudgeForm(study, request.POST if request.method == "POST" else None)
    if job:
        # The same options resume the job.
        form.initial = job.arguments | ({"model": options.ENDPOINT} if job.arguments["remote"] else {})
        form.initial.pop("retry_dropped", None)
    if form.submit(request):
        return redirect("judge", slug)
    counts = [count_calls(judge) for judge in judges(study)]
    if job and job.active:
        # Their replies may be on the way.
        counts = [replace(each, unanswered=0) for each in counts]
    calls = Call.objects.filter(judge__study=study).select_related("first", "second")
    context = job_context(request, study, job) | {
        "form": form,
        "judges": counts,
        "latest": calls.exclude(state=Call.State.SENT).order_by("-pk")[:LATEST],
        "endpoint": options.endpoint_model(),
        "requests": requests_made(study),
    }
    if any(each.answers for each in counts) and not (job and job.active):
        context |= _comparison(study, viewer=not context["can_edit"])
    return render(request, "captioning/judge.html", context)


def _comparison(study: Study, *, viewer: bool) -> dict[str, object]:
    """Set the judges beside people. A long study's comparison comes from its stored report."""
    if not is_long(study):
        criterion, figures = study_judges(study, viewer=viewer)
        return {"sections": [judges_section(figures, criterion)] if figures else []}
    stored, job = stored_report(study, "", JUDGES, viewer=viewer)
    body = mark_safe(read_stored(stored, JUDGES).decode()) if stored else ""
    return stored_context(stored, job) | {"stored_body": body}
