"""The pages on which a researcher sets a study up."""

from typing import cast

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.answering.presenting import preview_questions
from annotation.models import Invitation, Study
from annotation.plan.platforms import platform_link
from annotation.plan.presets import DESCRIPTIONS
from annotation.plan.settings import make_plan
from annotation.study.creating import create_study
from annotation.study.members import can_manage, studies_of
from annotation.views.annotators import question_page
from annotation.views.forms import StudyForm
from jobs.errors import UserError


def own_study(request: HttpRequest, slug: str, *, editing: bool = False) -> Study:
    return get_object_or_404(studies_of(request.user, editing=editing), slug=slug)


def managed_study(request: HttpRequest, slug: str) -> Study:
    if not can_manage(request.user, study := own_study(request, slug)):
        raise Http404
    return study


def invitation_link(request: HttpRequest, invitation: Invitation) -> str:
    """Make the link, at the public address if one is set, and else at the one by which the researcher came."""
    link = (
        invitation.link if settings.URL_IS_SET else request.build_absolute_uri(invitation.get_absolute_url())
    )
    return platform_link(link, invitation.study.plan)


@login_required
def study_list(request: HttpRequest) -> HttpResponse:
    return render(request, "annotation/studies.html", {"studies": studies_of(request.user).order_by("-pk")})


@login_required
def new_study(request: HttpRequest) -> HttpResponse:
    preset = name if (name := request.GET.get("preset", "")) in DESCRIPTIONS else ""
    form = StudyForm(request.POST or None, make_plan({"preset": preset}))
    if form.is_valid():
        try:
            config = form.config() | {"preset": preset}
            study = create_study(form.cleaned_data["slug"], config, owner=cast(User, request.user))
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect("upload", study.slug)
    return render(
        request, "annotation/new_study.html", {"form": form, "presets": DESCRIPTIONS, "preset": preset}
    )


@login_required
def preview(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    return question_page(request, study, preview=preview_questions(study))
