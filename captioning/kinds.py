"""This package's kinds of job."""

from jobs.kinds import declare

METRICS = declare("metrics", queue="train", handler="captioning.metrics.task.run_metrics")
JUDGE = declare("judge", queue="train", handler="captioning.judging.running.run_judge")
TUNE = declare("tune", queue="train", handler="captioning.tuning.running.run_tuning")
