from django import template
from django.contrib.auth.models import User

from jobs.models import Job, visible_jobs

register = template.Library()


@register.filter
def may_cancel(user: User, job: Job) -> bool:
    return any(each.may_cancel for each in visible_jobs(user).filter(pk=job.pk).defer("log", "result"))


@register.filter
def may_read(user: User, job_id: int | None) -> bool:
    return any(each.may_read for each in visible_jobs(user).filter(pk=job_id or 0).defer("log", "result"))
