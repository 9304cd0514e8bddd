from django import template
from django.contrib.auth.models import User

from jobs.models import visible_jobs

register = template.Library()


@register.filter
def may_read(user: User, job_id: int | None) -> bool:
    return visible_jobs(user).filter(pk=job_id or 0, may_read=True).exists()  # type: ignore[misc]
