"""A study's pay in figures: people, hours, real hourly pay, and the total with fees. It names nobody."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from analysis.pay.earnings import NOTHING, agreed_reward, money, questions_answered, reward
from analysis.pay.owed import KINDS, Debt, fingerprint, is_payable, owed_to, paid_so_far, total
from analysis.roster import Record, Work, roster
from annotation.models import Payment, Study
from annotation.plan.durations import person_seconds


@dataclass(frozen=True)
class Due:
    """What the next wave of one kind would hold."""

    kind: str
    people: int
    total: Decimal
    fingerprint: str


@dataclass(frozen=True)
class PaySummary:
    currency: str
    reward: Decimal
    #: Whether the reward is only the estimate's.
    reward_estimated: bool
    #: Those who answered more than practice, and how many of them have each status.
    people: int
    statuses: dict[str, int]
    #: None until a large study has been counted.
    hours: float | None
    #: Of those who finished: all their pay over all their hours, and how many get less than `hourly_pay`.
    hourly_pay: Decimal | None
    underpaid: int | None
    paid: Decimal
    pending: Decimal
    owed: Decimal
    fees: Decimal
    total: Decimal
    due: list[Due]
    #: People whose id is not the platform's. What they earned is in no figure here.
    unknown_ids: int


def pay_summary(study: Study, work: dict[int, Work] | None) -> PaySummary:
    """Sum up the pay. `work` has the times, if they have been counted."""
    records, paid_to = roster(study, work or {}), paid_so_far(study)
    debts = owed_to(study, records, paid_to)
    to_pay = [debt for debt in debts if is_payable(study, debt)]
    unknown = {debt.annotator.pk for debt in debts if not is_payable(study, debt)}
    workers = [each for each in records if questions_answered(each.annotator)]
    hours = {each.annotator.pk: _hours(study, each) for each in workers if each.minutes}
    finished = {each.annotator.pk for each in workers if each.approved} - unknown
    finished_hours = {pk: hours[pk] for pk in finished & hours.keys()}
    hourly_pay, underpaid = _hourly_pay(study, to_pay, paid_to, finished_hours)
    paid = total(study.payments.filter(state=Payment.State.CONFIRMED))
    pending = total(study.payments.filter(state=Payment.State.PENDING))
    to_people = paid + pending + total(to_pay)
    fees = money(to_people * Decimal(str(study.plan.platform_fee)))
    return PaySummary(
        currency=study.plan.currency,
        reward=reward(study),
        reward_estimated=agreed_reward(study) is None,
        people=len(workers),
        statuses=dict(Counter(each.status for each in workers).most_common()),
        hours=None if work is None else round(sum(hours.values()), 3),
        hourly_pay=hourly_pay,
        underpaid=underpaid,
        paid=paid,
        pending=pending,
        owed=total(to_pay),
        fees=fees,
        total=to_people + fees,
        due=[_due(kind, [debt for debt in to_pay if debt.kind == kind]) for kind in KINDS],
        unknown_ids=len(unknown),
    )


def _due(kind: str, debts: list[Debt]) -> Due:
    return Due(kind, len(debts), total(debts), fingerprint(debts))


def _hours(study: Study, record: Record) -> float:
    """Add practice, at the person's own pace, and the allowance for instructions to their measured time."""
    practice_minutes = record.annotator.practised * record.minutes / record.questions
    return (record.minutes + practice_minutes) / 60 + person_seconds(study.plan) / 3600


def _hourly_pay(
    study: Study, debts: list[Debt], paid: Mapping[tuple[int, str], Decimal], hours: dict[int, float]
) -> tuple[Decimal | None, int | None]:
    """Work out what the people in `hours` get an hour together, and how many get less than was set."""
    if not hours:
        return None, None
    pay = {pk: sum((paid.get((pk, kind), NOTHING) for kind in KINDS), NOTHING) for pk in hours}
    for debt in debts:
        if debt.annotator.pk in pay:
            pay[debt.annotator.pk] += debt.amount
    underpaid = sum(pay[pk] < money(hours[pk] * study.plan.hourly_pay) for pk in hours)
    return money(float(sum(pay.values())) / sum(hours.values())), underpaid


def sentences(summary: PaySummary) -> list[str]:
    def amount(value: Decimal) -> str:
        return f"{value:,} {summary.currency}"

    statuses = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    lines = [f"People who worked: {summary.people:,}" + (f" ({statuses})" if statuses else "")]
    if summary.hours is not None:
        lines.append(f"Hours: {summary.hours:,.2f}")
    lines.append(f"Reward: {amount(summary.reward)}" + (", as estimated" if summary.reward_estimated else ""))
    if summary.hourly_pay is not None:
        lines.append(f"Real hourly pay: {amount(summary.hourly_pay)}; {summary.underpaid:,} below hourly_pay")
    lines += [f"Paid: {amount(summary.paid)}", f"Pending: {amount(summary.pending)}"]
    lines += [f"Owed in {due.kind}: {amount(due.total)}, to {due.people:,}" for due in summary.due]
    lines += [f"Fees: {amount(summary.fees)}", f"Total with fees: {amount(summary.total)}"]
    if summary.unknown_ids:
        lines.append(f"Left out, as their ids are not the platform's: {summary.unknown_ids:,}")
    return lines
