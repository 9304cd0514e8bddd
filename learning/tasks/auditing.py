"""Work out how audit accuracy has grown with the answers."""

from dataclasses import asdict, astuple
from functools import partial
from typing import cast

from analysis.drawing import svg_address
from annotation.models import Study
from annotation.study.counting import choose_criterion
from annotation.study.purposes import Purpose
from jobs.running import Run
from learning.advising import AuditFigures, advice
from learning.answers import MEAN_SECONDS, scored_answers
from learning.charts import audit_chart
from learning.core.advice import audit_curve
from learning.models import Audit
from learning.tasks.device import job_device
from learning.tasks.fitting import item_arrays


def run_audit(run: Run, study_id: int) -> str:
    study = Study.objects.get(pk=study_id)
    arrays, plan = item_arrays(study, job_device(run)), study.plan
    criterion = choose_criterion(study)
    training, held_out, paid = (
        scored_answers(study, purpose, cutoff=study.revision).filter(criterion=criterion)
        for purpose in (Purpose.TRAINING, Purpose.HELD_OUT, Purpose.PROGRESS)
    )
    trained_on, tested_on = arrays.answers(training), arrays.answers(held_out)
    curve = audit_curve(arrays.features, trained_on, tested_on, scale=plan.scale, ties=plan.ties)
    figures, chart = {}, ""
    if curve:
        figures = asdict(curve)
        seconds = paid.exclude(seconds=None).aggregate(mean=MEAN_SECONDS)["mean"]
        headline, grounds = advice(cast(AuditFigures, figures), paid.count(), seconds, plan.aim)
        figures |= {"headline": headline, "grounds": grounds}
        chart = svg_address(partial(audit_chart, [*map(astuple, curve.points)]))
    stamp = {"revision": study.revision, "vectors_revision": arrays.vectors_revision}
    Audit.objects.update_or_create(study=study, defaults={**stamp, "figures": figures, "chart": chart})
    return f"Tested on {curve.audit_questions if curve else 0:,} audit questions."
