from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from jobs.models import Job


def visible_jobs(user: User | AnonymousUser) -> QuerySet[Job]:
    """Ask the function that `JOB_ACCESS` names, since who may see a job depends on what it is about."""
    return import_string(settings.JOB_ACCESS)(user)
