from django import template
from django.contrib.auth.models import User

from jobs.models import Job, visible_jobs

register = template.Library()


@register.filter
def may_cancel(user: User, job: Job) -> bool:
    return any(each.may_cancel for each in visible_jobs(user).filter(pk=job.pk).defer("log", "result"))
