"""The Metrics page, and its downloads."""

from functools import partial
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from analysis.downloads import download_headers
from analysis.report.document import number
from annotation.files.texts import TextEncoding
from annotation.files.writing import unguard
from annotation.models import Study
from annotation.study.counting import choose_criterion, study_criteria
from annotation.views.researchers import own_study
from captioning.kinds import METRICS
from captioning.metrics.findings import findings
from captioning.metrics.forms import MetricsForm
from captioning.metrics.stored import INVENTED, is_stale, last_run, read_csv, read_items, read_result
from jobs.errors import UserError
from jobs.models import Job
from learning.scheduling import latest_job
from learning.views.context import job_context

ITEMS_A_PAGE = 25
PEOPLE = {"mean_rating": "Mean rating", "win_share": "Share of wins"}


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def metrics_page(request: HttpRequest, slug: str) -> HttpResponse:
    study, error = own_study(request, slug, editing=request.method == "POST"), ""
    if request.method == "POST":
        try:
            encoding = TextEncoding(tell=partial(messages.warning, request))
            MetricsForm(request.POST, request.FILES).queue(study, cast(User, request.user), encoding)
            return redirect("metrics", slug)
        except UserError as refusal:
            error = str(refusal)
    job = latest_job(study, METRICS)
    failure = job.message if job and job.state == Job.State.FAILED else ""
    context = job_context(request, study, job) | {"error": error or failure}
    context["criteria"] = [*dict.fromkeys([choose_criterion(study), *study_criteria(study)])]
    if shown := last_run(study):
        result = read_result(shown)
        context |= {"shown": shown, "sections": findings(result), "stale": is_stale(study, shown)}
        context |= _items(request, shown, [metric.name for metric in result.every_metric])
    return render(request, "captioning/metrics.html", context)


def _items(request: HttpRequest, job: Job, names: list[str]) -> dict[str, object]:
    try:
        items = read_items(job)
    except FileNotFoundError:
        return {}
    columns = {key: title for key, title in PEOPLE.items() if any(item[key] for item in items)}
    # The encoder's name goes under the list, where it has room.
    columns |= {name: name.partition(" (")[0] + ("*" if " (" in name else "") for name in names}
    order = request.GET.get("order", "")
    if (by := order.removeprefix("-")) in columns:
        sign = 1 if by == order else -1
        items.sort(key=lambda item: (not item[by], sign * float(item[by] or 0)))
    page = Paginator(items, ITEMS_A_PAGE).get_page(request.GET.get("page"))
    ends = {"-": "highest first", "": "lowest first"}
    orders = [(mark + key, f"{title}, {end}") for key, title in columns.items() for mark, end in ends.items()]
    rows = [
        (item, [(title, number(float(item[x])).text, x == by) for x, title in columns.items() if item[x]])
        for item in page
    ]
    for item in page:
        item[INVENTED] = unguard(item.get(INVENTED, ""))
    starred = [name for name in names if " (" in name]
    return {"page": page, "order": order, "orders": orders, "rows": rows, "starred": starred}


def _finished(study: Study) -> Job:
    if (job := last_run(study)) is None:
        raise Http404
    return job


@login_required
@require_safe
def items_file(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    job = _finished(study)
    try:
        response = HttpResponse(read_csv(job), content_type="text/csv; charset=utf-8")
    except FileNotFoundError:
        raise Http404 from None
    criterion, stale = job.result["metrics"]["criterion"], is_stale(study, job)
    for name, value in download_headers(study, "metrics", ".csv", criterion=criterion, stale=stale).items():
        response[name] = value
    return response


@login_required
@require_safe
def figures_file(request: HttpRequest, slug: str) -> JsonResponse:
    study = own_study(request, slug)
    job = _finished(study)
    figures = read_result(job).model_dump() | ({"stale": True} if is_stale(study, job) else {})
    return JsonResponse(figures, json_dumps_params={"indent": 1})
