"""Put a finished study aside. Nothing is deleted, and its results can still be read."""

from django.db import transaction
from django.utils import timezone

from annotation.models import Study


@transaction.atomic
def set_archived(study: Study, archived: bool) -> None:
    """Archive the study, which closes it; or bring it back, still closed."""
    Study.lock(study.pk)
    row = Study.objects.filter(pk=study.pk)
    if archived:
        row.filter(archived_at=None).update(archived_at=timezone.now(), state=Study.State.CLOSED)
    else:
        row.update(archived_at=None)
    study.refresh_from_db()
