from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

QUEUES = ("select", "train", "general")
HEARTBEAT_SECONDS = 2
# Long enough to outlast a wait for SQLite's write lock or a pause while a model loads.
SILENCE = timedelta(seconds=45)


class Job(models.Model):
    """A unit of background work. This row says what is due; the broker only wakes workers."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=20)
    title = models.CharField(max_length=300)
    subject = models.CharField(max_length=100, blank=True, help_text="What the job is about, for look-up.")
    key = models.CharField(max_length=200, blank=True, help_text="No two active jobs share one.")
    arguments = models.JSONField(default=dict)
    routine = models.BooleanField(default=False, help_text="Frequent and automatic, so not kept for long.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    cancel_requested = models.BooleanField(default=False)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    log = models.TextField(blank=True)
    result = models.JSONField(default=dict, blank=True)
    worker = models.CharField(max_length=200, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    woken_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    #: `visible_jobs` sets these for one user. Reading covers the message, the log, the result and the file.
    may_read = may_cancel = False

    class Meta:
        indexes = [models.Index(fields=["state"]), models.Index(fields=["subject", "kind"])]
        constraints = [
            models.UniqueConstraint(
                fields=["key"],
                condition=models.Q(state__in=["queued", "running"]) & ~models.Q(key=""),
                name="one_active_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def has_file(self) -> bool:
        return self.state == self.State.DONE and "file" in self.result

    @property
    def seconds(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds()


class Worker(models.Model):
    """A worker process's sign of life on one queue."""

    name = models.CharField(max_length=200)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()
    device = models.CharField(max_length=200, blank=True, default="", db_default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="one_row_per_worker_queue")]

    def __str__(self) -> str:
        return f"{self.name} on {self.queue}"


def live_workers() -> models.QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - SILENCE)


def served_queues() -> set[str]:
    return set(live_workers().values_list("queue", flat=True))


def visible_jobs(user: User | AnonymousUser) -> models.QuerySet[Job]:
    """Ask the function that `JOB_ACCESS` names, since who may see a job depends on what it is about."""
    return import_string(settings.JOB_ACCESS)(user)
