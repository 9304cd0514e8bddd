import os

from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "learning"

    def ready(self) -> None:
        from jobs.clock import tick
        from learning.scheduling import queue_due_work

        tick.connect(queue_due_work)
        # Quieten the hub for every model. transformers reads these when it is imported, which is later.
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
