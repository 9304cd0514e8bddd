"""Turn an invitation into an annotator with a token."""

import hashlib
import secrets

from django.utils import timezone

from annotation.models import Annotator, Invitation
from annotation.vocabulary import PERSON, SIMULATED


def find_invitation(code: str) -> Invitation | None:
    """Withdrawn ones too: whoever joined through one must still be able to reload and send their answers."""
    if not code.isalnum():
        return None
    return Invitation.objects.select_related("study").filter(code=code).first()


def join(invitation: Invitation, *, name: str = "", simulated: bool = False) -> str:
    """Add an annotator who has consented, and return their token. Only its hash is stored."""
    token = secrets.token_urlsafe(32)
    Annotator.objects.create(
        study=invitation.study,
        invitation=invitation,
        code=f"{'sim' if simulated else 'p'}-{secrets.token_hex(6)}",
        name=name,
        kind=SIMULATED if simulated else PERSON,
        token_digest=_digest(token),
        consented_at=timezone.now(),
    )
    return token


def find_annotator(token: str) -> Annotator | None:
    return Annotator.objects.select_related("study").filter(token_digest=_digest(token)).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
