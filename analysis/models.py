from django.db import models

from annotation.models import Study


class ScoreTable(models.Model):
    """Every item's score on one criterion. It is one row, so that a round replaces it in one short write."""

    FORMAT = 1  # an .npz file with the arrays item, score, sd and answers

    study = models.ForeignKey(Study, models.CASCADE, related_name="score_tables")
    criterion = models.CharField(max_length=40)
    revision = models.BigIntegerField()
    items_revision = models.BigIntegerField()
    vectors_revision = models.PositiveIntegerField()
    answered = models.BooleanField(help_text="Whether any answer went into it.")
    format = models.PositiveSmallIntegerField(default=FORMAT)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "criterion"], name="one_table_per_criterion")]

    def __str__(self) -> str:
        return f"{self.study}: {self.criterion}"
