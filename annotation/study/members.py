"""A study's members."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Membership, Study
from jobs.errors import UserError
from jobs.models import Job

Role = Membership.Role


@transaction.atomic
def set_role(study: Study, username: str, role: str) -> None:
    """An empty role removes the member."""
    if role not in ("", *Role.values):
        raise UserError(f"A role is one of: {', '.join(Role.values)}.")
    if (user := User.objects.filter(username=username.replace("\0", "").strip()).first()) is None:
        raise UserError(f"There is no account called {username!r}. An admin can add one on the Admin page.")
    Study.lock(study.pk)
    owners = list(study.members.filter(role=Role.OWNER).values_list("user", flat=True))
    if owners == [user.pk] and role != Role.OWNER:
        raise UserError("A study must keep an owner. Make someone else one first.")
    if role:
        study.members.update_or_create(user=user, defaults={"role": role})
    else:
        study.members.filter(user=user).delete()
        # A job's log and file are open to whoever started it.
        Job.objects.filter(subject=study.subject, created_by=user).update(created_by=None)
