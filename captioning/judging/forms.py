"""A judge's options. The page and the command both check theirs with this."""

from pathlib import Path
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User

from annotation.models import Study
from captioning.judging import options
from captioning.kinds import JUDGE
from jobs.errors import UserError
from jobs.models import Job
from jobs.queueing import enqueue
from learning.forms import JobForm

_SOURCES = {options.REFERENCES: "The reference captions", options.IMAGE: "The image"}
_QUESTIONS = {
    options.ANSWERED: "Those that people answered",
    options.LISTED: "Those, and the study's fixed list",
}
#: The label and the help of each option that is on or off.
SWITCHES = {
    "both_orders": (
        "Ask comparisons in both orders",
        "Two calls give one answer, from the mean scores. It counts as a judge of its own.",
    ),
    "retry_dropped": (
        "Ask dropped questions again",
        "Also those whose reply was malformed or never came. An endpoint may charge for them again.",
    ),
}


class JudgeForm(JobForm):
    model = forms.ChoiceField(required=False)
    source = forms.ChoiceField(
        label="Judge from", choices=_SOURCES, initial=options.REFERENCES, required=False
    )
    questions = forms.ChoiceField(choices=_QUESTIONS, initial=options.ANSWERED, required=False)
    limit = forms.IntegerField(
        min_value=1,
        max_value=10**9,
        required=False,
        help_text="Optional. A random sample of this many questions, counting earlier runs.",
    )

    def __init__(self, study: Study, data: Any = None, *, any_model: bool = False) -> None:
        """Offer the admin's models, or `any_model` on the command line, whose user could run any code as it is."""
        super().__init__(study, data)
        remote = options.endpoint_model()
        self.offered = [(options.ENDPOINT, f"{remote} (endpoint)")] if remote else []
        self.offered += [(name, name) for name in options.local_models()]
        cast(forms.ChoiceField, self.fields["model"]).choices = self.offered
        for name, (label, meaning) in SWITCHES.items():
            self.fields[name] = forms.BooleanField(label=label, help_text=meaning, required=False)
        if any_model:
            self.fields["model"] = forms.CharField(max_length=500, required=False)

    def queue(self, user: User | None = None) -> Job:
        # A switch that is off is left out, as in the jobs of earlier releases.
        given = {name: value for name, value in self.options().items() if value is not False}
        if not (model := given["model"] or next((name for name, _ in self.offered), "")):
            raise UserError("No judge is set up. An admin names one in CAPTIONJURY_JUDGE_LOCAL_MODELS.")
        remote = model == options.ENDPOINT
        if remote:
            model = options.configured_endpoint().model
        elif Path(model).is_dir():
            model = str(Path(model).resolve())  # the worker may be in another folder
        arguments = given | {"study_id": self.study.pk, "model": model, "remote": remote}
        title, key = f"Judge {self.study.slug} with {model}", f"{JUDGE.name}:{self.study.pk}"
        job = enqueue(JUDGE, title, subject=self.study.subject, key=key, user=user, **arguments)
        if job.arguments != arguments:
            raise UserError("Another judge is at work on this study. Wait for it, or cancel it.")
        return job
