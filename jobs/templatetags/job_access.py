from django import template
from django.contrib.auth.models import User

from jobs.access import visible_jobs
from jobs.models import Job

register = template.Library()


@register.filter
def may_cancel(user: User, job: Job) -> bool:
    return visible_jobs(user).filter(pk=job.pk, may_cancel=True).exists()
