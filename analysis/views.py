from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from analysis.report.assembly import study_report
from analysis.report.formats import FORMATS
from analysis.report.formats.html import report_body
from annotation.views.researchers import own_study
from jobs.errors import UserError


@login_required
def report_page(request: HttpRequest, slug: str, file_format: str = "") -> HttpResponse:
    study = own_study(request, slug)
    if file_format and file_format not in FORMATS:
        raise Http404
    try:
        report = study_report(study, request.GET.get("criterion"))
    except UserError as error:
        raise Http404(str(error)) from None
    if file_format:
        chosen = FORMATS[file_format]
        name = content_disposition_header(True, f"{slug}-report{chosen.suffix}") or ""
        return HttpResponse(chosen.write(report), chosen.media_type, headers={"Content-Disposition": name})
    context = {"study": study, "body": report_body(report), "formats": FORMATS, "figures": report.figures}
    return render(request, "analysis/report.html", context)
