from django.db import models

from annotation.models import Annotator, Item, Study


class Call(models.Model):
    """One question put to a judge, on one criterion. It is written first, so that none is paid for twice."""

    class State(models.TextChoices):
        SENT = "sent"
        #: The last request ended in an error that may pass, so the question is still due.
        FAILED = "failed"
        ANSWERED = "answered"
        MALFORMED = "malformed"
        REFUSED = "refused"

    judge = models.ForeignKey(Annotator, models.CASCADE, related_name="calls", db_index=False)
    key = models.CharField(max_length=50, help_text="The question's.")
    criterion = models.CharField(max_length=40)
    first = models.ForeignKey(Item, models.CASCADE, related_name="+", help_text="The item shown first.")
    second = models.ForeignKey(Item, models.CASCADE, related_name="+", null=True, blank=True)
    swapped = models.BooleanField(default=False, db_default=False, help_text="The second of both orders.")
    state = models.CharField(max_length=10, choices=State, default=State.SENT)
    scores = models.JSONField(default=list, blank=True, help_text="From 0 to 100, in the order shown.")
    text = models.TextField(blank=True, help_text="The judge's reason, or its malformed reply.")
    cause = models.TextField(blank=True, default="", db_default="", help_text="Why anything was dropped.")
    wording = models.CharField(
        max_length=16, blank=True, default="", db_default="", help_text="A digest, if it is known."
    )
    prompt_tokens = models.PositiveBigIntegerField(null=True, blank=True, help_text="Over all tries.")
    completion_tokens = models.PositiveBigIntegerField(null=True, blank=True)
    reasoning_tokens = models.PositiveBigIntegerField(null=True, blank=True, help_text="Part of completion.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["judge", "key", "criterion", "swapped"], name="one_call_per_order"
            )
        ]

    def __str__(self) -> str:
        return f"{self.key}: {self.state}"


class Spending(models.Model):
    """What the cap on calls is held against. It outlives the judges, so erasing one frees nothing."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    requests = models.PositiveIntegerField(default=0, help_text="To the endpoint, with retries.")

    def __str__(self) -> str:
        return f"{self.requests} requests"
