"""This package's kinds of job."""

from jobs.kinds import declare

METRICS = declare("metrics", queue="train", handler="captioning.metrics.task.run_metrics")
JUDGE = declare("judge", queue="train", handler="captioning.judging.running.run_judge")
TUNE = declare("tune", queue="train", handler="captioning.tuning.running.run_tuning")
COMPARE = declare("compare_tuned", queue="train", handler="captioning.tuning.comparison_job.run_comparison")
PRUNE = declare(
    "prune_prompts", queue="general", handler="captioning.tuning.pruning.prune_prompts", routine=True
)
