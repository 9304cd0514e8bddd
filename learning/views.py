from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Study
from annotation.studies import studies_of
from annotation.views.researchers import own_study
from jobs.errors import UserError
from jobs.views import overview
from learning.models import NO_ENCODER, Encoding, TrainedModel
from learning.scheduling import ENCODE, ROUND, latest_job, needs_encoding, queue_training


def learning_status(study: Study) -> dict[str, Any]:
    """The context of learning/status.html."""
    return {
        "has_encoder": study.encoder != NO_ENCODER,
        "encoding_due": needs_encoding(study),
        "encoding": Encoding.objects.filter(study=study).first(),
        "encoding_job": latest_job(study, ENCODE),
        "round": study.rounds.order_by("pk").last(),
        "round_job": latest_job(study, ROUND),
        "models": study.trained_models.order_by("-number")[:5],
    }


@login_required
def jobs_page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_staff:
        raise PermissionDenied
    if request.method == "POST":
        study = own_study(request, request.POST.get("study", ""), editing=True)
        try:
            return redirect(queue_training(study, user=request.user))
        except UserError as error:
            messages.error(request, str(error))
    context = {
        "studies": studies_of(request.user, editing=True).order_by("-pk"),
        "models": TrainedModel.objects.filter(study__in=studies_of(request.user)).order_by("-pk")[:20],
    }
    return render(request, "learning/jobs.html", context | overview())
