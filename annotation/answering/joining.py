"""Turn an invitation into an annotator with a token, or record that someone did not take it up."""

import secrets

from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.answering.sql import Sql
from annotation.answering.submissions import Outcome, end_submission, open_submission, turn_away
from annotation.models import Annotator, Invitation, Study
from annotation.study.tokens import digest, new_token
from annotation.vocabulary import PERSON, SIMULATED


def find_invitation(code: str) -> Invitation | None:
    """Find an invitation, even a withdrawn one: whoever joined through it must still be able to send answers."""
    if not code.isalnum():
        return None
    return Invitation.objects.select_related("study").filter(code=code).first()


def has_joined(invitation: Invitation, participant: str) -> bool:
    return bool(participant) and invitation.study.annotators.filter(participant=participant).exists()


def join(
    invitation: Invitation,
    *,
    name: str = "",
    simulated: bool = False,
    participant: str = "",
    submission: str = "",
) -> str:
    """Add an annotator who has consented, and return their token. Only its hash is stored.

    A platform's participant is the same annotator each time, with the same token on every device.
    """
    study = invitation.study
    token, _ = new_token()
    details = {
        "invitation": invitation,
        "code": f"{'sim' if simulated else 'p'}-{secrets.token_hex(6)}",
        "name": name,
        "kind": SIMULATED if simulated else PERSON,
        "submission": submission,
        "consented_at": timezone.now(),
    }
    if participant:
        secret = salted_hmac("annotation.participant", f"{study.pk} {participant}", algorithm="sha256")
        token = secret.hexdigest()
    known = {"token_digest": digest(token)}
    with Sql().transaction():
        state = Study.share(study.pk).state
        if participant:
            # This locks the annotator, as their visits do.
            annotator = Annotator.objects.update_or_create(
                study=study, participant=participant, defaults=known, create_defaults=details | known
            )[0]
        else:
            annotator = Annotator.objects.create(study=study, **details | known)
        newest = open_submission(annotator, submission)
        if state == Study.State.CLOSED and not newest.outcome:
            # They were not at work when it closed. Their next call may yet show that they had done it all.
            end_submission(newest, Outcome.LEFT, annotator.worked)
    return token


def leave(invitation: Invitation, participant: str, submission: str) -> str:
    """End the run of someone who does not join, and return its outcome."""
    with Sql().transaction():
        study = Study.lock(invitation.study_id)
        outcome = Outcome.NOTHING_LEFT if study.state == Study.State.CLOSED else Outcome.NO_CONSENT
        if participant and not has_joined(invitation, participant):
            turn_away(study, participant, submission, outcome)
    return outcome.value


def find_annotator(sql: Sql, token: str) -> tuple[int, int] | None:
    """Return the ids of the token's study and annotator."""
    rows = sql.rows("SELECT study_id, id FROM annotation_annotator WHERE token_digest = %s", digest(token))
    return rows[0] if rows else None
