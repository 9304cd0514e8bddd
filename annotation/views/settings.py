"""The Settings page: the plan, the invitations and the members."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.models import Membership
from annotation.plan.presets import DESCRIPTIONS
from annotation.study import configuring
from annotation.study.members import can_manage, set_role
from annotation.views.forms import StudyForm
from annotation.views.researchers import invitation_link, managed_study, own_study
from jobs.errors import UserError


@login_required
def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=True)
    fixed = configuring.fixed_settings(study)
    form = StudyForm(request.POST or None, study.plan, study.title, fixed)
    if form.is_valid():
        try:
            configuring.change_settings(study, form.config())
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The settings are saved.")
            return redirect(study)
    context = {
        "study": study,
        "form": form,
        "fixed": fixed,
        "preset": DESCRIPTIONS.get(study.plan.preset),
        "can_manage": can_manage(request.user, study),
        "invitations": [(each, invitation_link(request, each)) for each in study.invitations.order_by("pk")],
        "members": study.members.select_related("user").order_by("pk"),
        "roles": Membership.Role.values,
    }
    return render(request, "annotation/settings.html", context)


@login_required
def settings_file(request: HttpRequest, slug: str) -> HttpResponse:
    text = configuring.settings_toml(own_study(request, slug, editing=True))
    return HttpResponse(
        text, "application/toml", headers={"Content-Disposition": f'attachment; filename="{slug}.toml"'}
    )


@login_required
@require_POST
def set_state(request: HttpRequest, slug: str) -> HttpResponse:
    study = own_study(request, slug, editing=True)
    try:
        configuring.set_state(study, request.POST.get("state", ""))
    except UserError as error:
        return HttpResponseBadRequest(str(error))
    return redirect(study)


@login_required
@require_POST
def new_invitation(request: HttpRequest, slug: str) -> HttpResponse:
    managed_study(request, slug).invitations.create()
    return redirect("settings", slug)


@login_required
@require_POST
def revoke_invitation(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    invitation = get_object_or_404(managed_study(request, slug).invitations, pk=number)
    invitation.revoked_at = invitation.revoked_at or timezone.now()
    invitation.save()
    return redirect("settings", slug)


@login_required
@require_POST
def set_member(request: HttpRequest, slug: str) -> HttpResponse:
    study = managed_study(request, slug)
    try:
        set_role(study, request.POST.get("username", ""), request.POST.get("role", ""))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("settings", slug) if can_manage(request.user, study) else redirect("studies")
