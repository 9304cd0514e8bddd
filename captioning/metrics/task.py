"""The job that measures a study."""

from pathlib import Path
from typing import Any

from django.urls import reverse

from annotation.files.writing import lines
from annotation.models import Study
from captioning.core.repetition import repeats
from captioning.extra import require
from captioning.metrics.paired_findings import conclusion
from captioning.metrics.queueing import ObjectLists
from captioning.metrics.stored import FigureTests, MetricsResult
from jobs.errors import UserError
from jobs.running import Run
from learning.core.answers import SCORED_TASKS


def run_metrics(
    run: Run, study_id: int, criterion: str, pac: str, lists: dict[str, Any] | None = None
) -> str:
    # A worker may lack the extra even where the web process has it.
    require("pycocoevalcap", "nltk")
    from captioning.metrics import figures
    from captioning.metrics.agreeing import Agreements
    from captioning.metrics.by_encoder import add_similarity
    from captioning.metrics.by_faults import add_hallucination, add_repetition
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
    run.progress(0.55, "CHAIR and repeats")
    given = ObjectLists(**lists or {})
    add_hallucination(inputs, found, given.objects, given.vocabulary)
    if not found.every_metric and not repeats([item.caption for item in inputs.items], 2).any():
        raise UserError(
            " ".join(["No metric can be computed.", *found.notes, "No caption repeats a phrase."])
        )
    add_repetition(inputs, found)

    metrics, agreements, rows = found.every_metric, Agreements(inputs, answers), []
    for done, metric in enumerate(metrics):
        run.progress(0.6 + 0.3 * done / len(metrics), f"Setting {metric.name} beside the answers")
        rows.append(figures.beside_answers(metric, inputs, agreements))
    run.progress(0.9, "Testing the metrics against each other")
    tests = {
        key: FigureTests(conclusion=conclusion(key, rows, pairs), pairs=pairs)
        for key in agreements.figures
        if (pairs := agreements.tests(key, metrics))
    }
    run.progress(0.95, "Scoring each system")
    systems = list(figures.by_system(found, inputs, answers))
    run.result["metrics"] = MetricsResult(
        study=study.slug,
        criterion=criterion,
        encoder=study.encoder,
        cutoff=study.revision,
        items_revision=study.items_revision,
        items=len(inputs.items),
        references=sum(map(len, inputs.corpus)),
        answers={task: len(answers[task]) for task in SCORED_TASKS},
        metrics=[row for row in rows if not row.lower_is_better],
        faults=[row for row in rows if row.lower_is_better],
        tests=tests,
        systems=systems,
        corpus=None if systems else figures.as_corpus(found, inputs, inputs.everything),
        invented_objects=[] if systems else figures.most_invented(found, inputs.everything),
        notes=[*found.notes, *figures.cautions(metrics, answers)],
    ).model_dump()
    table = "".join(lines(figures.by_item(found, inputs, answers), "csv"))
    run.check()
    run.keep_file(table.encode(), f"{study.slug}-metrics.csv")
    return f"Computed {len(rows)} metrics on {len(inputs.items):,} items."
