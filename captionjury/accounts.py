"""Admin accounts with generated passwords. There is no default password."""

import secrets

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User

#: Django's own number takes half a second, to protect passwords that can be guessed. 72 random bits cannot, and
#: Django hashes the password again with its own number at the first login.
_ITERATIONS = 10_000


def first_admin() -> tuple[str, str] | None:
    """Make an admin if there is no account at all, and return its name and password."""
    return None if User.objects.exists() else reset_admin("admin")


def reset_admin(name: str) -> tuple[str, str]:
    password = secrets.token_hex(9)
    user, _ = User.objects.get_or_create(username=name, defaults={"is_staff": True, "is_superuser": True})
    hasher = PBKDF2PasswordHasher()
    user.password = hasher.encode(password, hasher.salt(), _ITERATIONS)
    user.save()
    return name, password
