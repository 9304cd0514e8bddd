"""The job that measures a study."""

from pathlib import Path

from django.urls import reverse

from annotation.files.writing import lines
from annotation.models import Study
from captioning.extra import require
from captioning.metrics.stored import MetricsResult
from jobs.errors import UserError
from jobs.running import Run
from learning.core.answers import SCORED_TASKS


def run_metrics(run: Run, study_id: int, criterion: str, pac: str) -> str:
    # A worker may lack the extra even where the web process has it.
    require("pycocoevalcap", "nltk")
    from captioning.metrics import figures
    from captioning.metrics.by_encoder import add_similarity
    from captioning.metrics.by_words import add_overlap
    from captioning.metrics.inputs import Measured, MetricInputs

    study = Study.objects.get(pk=study_id)
    run.result = {"url": reverse("metrics", args=[study.slug]), "link": "See the metrics"}
    inputs, found = MetricInputs(study), Measured()
    answers = inputs.answers(criterion)
    # First, so that a bad checkpoint wastes no time.
    if pac:
        from captioning.metrics.by_pac import add_pac

        add_pac(run, inputs, found, Path(pac))
    add_overlap(run, inputs, found)
    add_similarity(run, inputs, found)
    if not found.metrics:
        raise UserError(" ".join(["No metric can be computed.", *found.notes]))

    rows = []
    for done, metric in enumerate(found.metrics):
        run.progress(0.6 + 0.4 * done / len(found.metrics), f"Setting {metric.name} beside the answers")
        rows.append(figures.beside_answers(metric, inputs, answers))
    run.result["metrics"] = MetricsResult(
        study=study.slug,
        criterion=criterion,
        encoder=study.encoder,
        cutoff=study.revision,
        items_revision=study.items_revision,
        items=len(inputs.items),
        references=sum(map(len, inputs.corpus)),
        answers={task: len(answers[task]) for task in SCORED_TASKS},
        metrics=rows,
        systems=list(figures.by_system(found.metrics, inputs, answers)),
        notes=[*found.notes, *figures.cautions(found.metrics, answers)],
    ).model_dump()
    table = "".join(lines(figures.by_item(found.metrics, inputs, answers), "csv"))
    run.check()
    run.keep_file(table.encode(), f"{study.slug}-metrics.csv")
    return f"Computed {len(rows)} metrics on {len(inputs.items):,} items."
