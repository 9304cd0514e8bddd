"""What is owed: what people have earned, less every payment that is recorded, pending ones included."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from analysis.pay.earnings import NOTHING, bonus, money, reward
from analysis.pay.ids import is_platform_id
from analysis.roster import Record, roster
from annotation.models import Annotator, Payment, Study, Submission

REWARD, BONUS = Payment.Kind.REWARD.value, Payment.Kind.BONUS.value
KINDS = (REWARD, BONUS)
_MOST_NAMED = 20


@dataclass(frozen=True)
class Debt:
    annotator: Annotator
    kind: str
    amount: Decimal
    #: Their id on the platform. Empty if they have none, or the platform cannot have given it.
    participant: str = ""
    #: The platform's id for the submission that they finished.
    submission: str = ""
    paid_before: Decimal = NOTHING


def owed(study: Study) -> list[Debt]:
    """List the rewards and bonuses that are owed, in the order in which people joined."""
    return owed_to(study, roster(study, work={}), paid_so_far(study))


def owed_to(study: Study, records: Iterable[Record], paid: Mapping[tuple[int, str], Decimal]) -> list[Debt]:
    """List the same debts, for a caller that has read the roster and `paid_so_far`."""
    finished, each_reward = finished_submissions(study), reward(study)
    debts = []
    for record in sorted(records, key=lambda each: each.annotator.pk):
        who = record.annotator
        participant = who.participant if is_platform_id(study.plan, who.participant) else ""
        session = finished[who.pk].session if who.pk in finished else ""
        if record.approved and (who.pk, REWARD) not in paid:
            debts.append(Debt(who, REWARD, each_reward, participant, session))
        paid_before = paid.get((who.pk, BONUS), NOTHING)
        if (rest := bonus(study, who) - paid_before) > 0:
            debts.append(Debt(who, BONUS, rest, participant, session, paid_before))
    return debts


def is_payable(study: Study, debt: Debt) -> bool:
    """Say whether there is a way to pay. A study on a platform has none for an id that is not the platform's."""
    return bool(debt.participant) or not study.plan.participant_parameter


def payable(study: Study, kind: str) -> list[Debt]:
    return [debt for debt in owed(study) if debt.kind == kind and is_payable(study, debt)]


def left_out(study: Study, kind: str) -> list[str]:
    """Say who has earned this kind of pay and is on no list because of their id. Empty if nobody is."""
    debts = [debt for debt in owed(study) if debt.kind == kind and not is_payable(study, debt)]
    if not debts:
        return []
    names = ", ".join(repr(debt.annotator.participant or debt.annotator.code) for debt in debts[:_MOST_NAMED])
    more = f" and {len(debts) - _MOST_NAMED:,} more" if len(debts) > _MOST_NAMED else ""
    return [
        f"Left out, as their ids are not the platform's: {names}{more}. "
        f"They have earned {total(debts):,} {study.plan.currency} in {kind}; see owed.csv."
    ]


def paid_so_far(study: Study) -> dict[tuple[int, str], Decimal]:
    """Add up the payments by annotator's id and kind."""
    sums = study.payments.exclude(annotator=None).values_list("annotator", "kind").annotate(Sum("amount"))
    return {(who, kind): money(amount) for who, kind, amount in sums}


def finished_submissions(study: Study) -> dict[int | None, Submission]:
    """Find each annotator's first finished submission, which is the one to approve."""
    finished = study.submissions.filter(outcome=Submission.Outcome.FINISHED)
    return {each.annotator_id: each for each in finished.order_by("-pk")}


def total(amounts: Iterable[Debt | Payment]) -> Decimal:
    return sum((each.amount for each in amounts), NOTHING)


def fingerprint(debts: Iterable[Debt]) -> str:
    """Name a list of debts. The same amounts, earned again after they were paid, have another name."""
    lines = sorted(f"{each.annotator.code} {each.kind} {each.amount} {each.paid_before}" for each in debts)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:24]
