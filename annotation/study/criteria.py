"""Which criterion is meant when none is named, and the check of one that is. Files follow these rules too."""

from collections.abc import Callable, Sequence

from annotation.study.purposes import Purpose
from annotation.vocabulary import DEFAULT_CRITERION
from jobs.errors import UserError

#: Returns the criterion of the first answer that counts for a purpose, on the named criterion or on any.
FirstAnswered = Callable[[Purpose, str | None], str | None]


def default_criterion(planned: Sequence[str], first_answered: FirstAnswered) -> str:
    """Choose the first criterion that annotators answered: in the plan's order, and then in the answers' own.

    Failing that, earlier rating columns decide, then any answer at all, and then the plan.
    """
    for purpose in (Purpose.PROGRESS, Purpose.RATING_COLUMNS, Purpose.RECORD):
        for name in (*planned, None):
            if found := first_answered(purpose, name):
                return found
    return planned[0] if planned else DEFAULT_CRITERION


def require_criterion(asked: str, known: Sequence[str], slug: str = "") -> str:
    """Return `asked` if it is known, or else refuse it. Give the slug if `known` are all of a study's criteria."""
    if asked in known:
        return asked
    if slug:
        raise UserError(f"{slug} has no criterion {asked!r}. It has: {', '.join(known)}.")
    raise UserError(
        f"No answer has the criterion {asked!r}. The criteria are: {', '.join(known) or 'none yet'}."
    )
