"""Admin accounts with generated passwords. There is no default password."""

import secrets

from django.contrib.auth.models import User


def first_admin() -> tuple[str, str] | None:
    """Make an admin if there is no account at all, and return its name and password."""
    return None if User.objects.exists() else reset_admin("admin")


def reset_admin(name: str) -> tuple[str, str]:
    password = secrets.token_hex(9)
    user, _ = User.objects.get_or_create(username=name, defaults={"is_staff": True, "is_superuser": True})
    user.set_password(password)
    user.save()
    return name, password
