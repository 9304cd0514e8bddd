import secrets
from functools import cached_property
from typing import Any, Self

from django.conf import settings
from django.db import connection, models
from django.urls import reverse
from django.utils import timezone

from annotation.plan.settings import Plan


class Study(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    settings = models.JSONField(help_text="The plan, with every default written out.")
    encoder = models.CharField(max_length=500)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    revision = models.BigIntegerField(default=0, help_text="Rises with every stored answer.")
    items_revision = models.BigIntegerField(default=0, help_text="Rises with every import.")
    # Counters that let dealing cost the same in a study of any size. All can be rebuilt from the rows.
    askable = models.PositiveIntegerField(default=0, help_text="Items that have an image and a caption.")
    paired = models.PositiveIntegerField(default=0, help_text="Askable items that share their image.")
    taken = models.BigIntegerField(default=0, help_text="Tickets that hold a place on a question.")
    taken_audit = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.settings)

    def refresh_from_db(self, *args: Any, **options: Any) -> None:
        self.__dict__.pop("plan", None)
        super().refresh_from_db(*args, **options)

    @property
    def subject(self) -> str:
        """How jobs name this study."""
        return f"study:{self.pk}"

    @classmethod
    def lock(cls, study_id: int) -> "Study":
        """Read the study and hold it until the transaction ends.

        Whoever changes tickets, counters or the revision takes this first, unless it is a shared visit.
        It waits for the visits that have begun, and later ones wait for it.
        """
        if connection.vendor == "postgresql":
            # Unlike a row's lock, this one serves its waiters in turn, so a stream of visits cannot starve it.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s::bigint)", [study_id])
        return cls.objects.select_for_update(no_key=True).get(pk=study_id)

    @classmethod
    def share(cls, study_id: int) -> "Study":
        """Read the study and keep `lock` from others until the transaction ends. Visits go on."""
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [study_id])
        return cls.objects.get(pk=study_id)


class Pairing(models.Model):
    """Which systems of a leaderboard study may meet, as its last round found. It can always be found again."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="pairing")
    items_revision = models.BigIntegerField(
        help_text="The study's. After another import this no longer holds."
    )
    stopped = models.BooleanField(
        help_text="Whether the aim is met, or no answer that it needs can be asked for."
    )
    pairs = models.JSONField(help_text="The numbers of the pairs, or of a sample of them.")

    def __str__(self) -> str:
        return f"{self.study}: {'stopped' if self.stopped else 'dealing'}"


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        RESEARCHER = "researcher"
        VIEWER = "viewer"

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"


def new_code() -> str:
    return secrets.token_hex(12)


class Invitation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    code = models.CharField(max_length=64, unique=True, default=new_code, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.link

    def get_absolute_url(self) -> str:
        # Loading only this app's routes saves a command a second.
        return reverse("join", "annotation.urls", args=[self.code])

    @property
    def link(self) -> str:
        return settings.PUBLIC_URL + self.get_absolute_url()


class Batch(models.Model):
    """One import. Its rows are written in short transactions and stay hidden until it is published."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    source = models.CharField(max_length=500)
    designed = models.BooleanField(default=False, help_text="Made by the study's preset, not from a file.")
    published = models.BooleanField(default=False)
    touched_at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(
        max_length=12, blank=True, default="", db_default="", help_text="Empty if an earlier release made it."
    )
    earlier_settings = models.JSONField(
        null=True, blank=True, help_text="Those that it changed, as they were."
    )
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study"], condition=models.Q(published=False), name="one_import_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return self.source


class Overlap(models.Model):
    """Some rows that an import's file has and the study had already. Undoing either import needs them.

    An import that is undone also notes here the image files that it had stored.
    """

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="overlaps")
    table = models.CharField(max_length=20, help_text="The name of the rows' model.")
    rows = models.JSONField(help_text="Each row's id, the fields that the file gave, and what it filled in.")

    def __str__(self) -> str:
        return f"{self.batch}: {self.table}"


class StudyRows(models.QuerySet):
    def of(self, study: Study) -> Self:
        """Select the study's rows, less those of an import that has not finished."""
        unfinished = Batch.objects.filter(study=study, published=False).values("pk")
        return self.filter(study=study).exclude(batch__in=unfinished)
