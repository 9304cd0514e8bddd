"""Bearer tokens, for annotators and for accounts."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.http import HttpRequest

from annotation.models import Token


def new_token() -> tuple[str, str]:
    """Make a token, and the hash under which to store it."""
    token = secrets.token_urlsafe(32)
    return token, digest(token)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def bearer(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def issue_token(user: User, name: str) -> str:
    token, hashed = new_token()
    Token.objects.create(user=user, name=name[:100], digest=hashed)
    return token


def find_user(token: str) -> User | None:
    return User.objects.filter(is_active=True, tokens__digest=digest(token), tokens__revoked_at=None).first()
