from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "learning"

    def ready(self) -> None:
        from jobs.clock import tick
        from learning.scheduling import queue_due_work

        tick.connect(queue_due_work)
