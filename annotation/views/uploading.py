"""The upload page."""

import re
from dataclasses import replace
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.files.items import Reading
from annotation.files.texts import TextEncoding
from annotation.importing import held as holding
from annotation.importing import previews
from annotation.importing.uploads import items_reading, local_copy, queue_import
from annotation.models import Study
from annotation.views.researchers import own_study
from annotation.views.upload_forms import ColumnsForm, UploadForm
from jobs.errors import UserError


@login_required
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=True)
    if "held" in request.POST:
        return _second_step(request, study)
    form = UploadForm(request.POST or None, request.FILES or None, label_suffix="")
    if form.is_valid():
        check = form.cleaned_data.pop("check")
        holding.sweep()
        held = None
        try:
            held = holding.hold(**form.cleaned_data)
            if check:
                return _check(request, study, held)
            return redirect(queue_import(study, cast(User, request.user), held))
        except UserError as error:
            if held:
                held.discard()
            form.add_error(None, str(error))
    return render(request, "annotation/upload.html", {"study": study, "form": form})


def _owner(request: HttpRequest, study: Study) -> str:
    return f"{request.user.pk}:{study.pk}"


def _second_step(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        held = holding.recall(request.POST["held"], _owner(request, study))
        if request.POST.get("step") != "discard":
            return _check(request, study, held)
        held.discard()
    except UserError as error:
        messages.error(request, str(error))
    return redirect("upload", study.slug)


def _check(request: HttpRequest, study: Study, held: holding.Held) -> HttpResponse:
    """Show how the file reads, or import it. Raises `UserError` for a file that no choice of roles could mend."""
    held = replace(held, encoding=request.POST.get("encoding", held.encoding).strip())
    notices: set[str] = set()
    encoding = TextEncoding(held.encoding, notices.add)
    sample, problem = None, ""
    with local_copy(held.table) as path:
        file = previews.Previewed(held.what, path, held.name, encoding)
        data = request.POST if "held" in request.POST else None
        form = ColumnsForm(data, previews.guess(file), held.what, held.encoding)
        form.ask_about(previews.labels_to_explain(file, form.roles()))
        options = form.options()
        if form.errors:
            problem = " ".join(map(str, form.non_field_errors())) or "Correct the marked fields."
        else:
            stated = Reading(options["system"], options["split"], options["systems"], encoding=encoding)
            try:
                with items_reading(study, held.images, held.annotations, stated) as (_, reading):
                    sample = previews.sample(file, options["columns"], reading)
            except UserError as error:
                problem = _for_the_page(str(error))
    if sample and request.POST.get("step") == "import":
        return redirect(queue_import(study, cast(User, request.user), held, **options))
    context = {"study": study, "held": held, "form": form, "sample": sample, "problem": problem}
    context |= {"notices": notices, "signed": held.sign(_owner(request, study))}
    return render(request, "annotation/upload_check.html", context)


def _for_the_page(message: str) -> str:
    """The page has fields where the command has flags."""
    advice = r"(?:Rename one, or use|Use|Give it one with|Say which fields were judged, with) --(?:column|choice) .*"
    return re.sub(advice, "Say what is what below.", message)


urlpatterns = [path("studies/<slug:slug>/upload/", upload, name="upload")]
