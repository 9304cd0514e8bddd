"""Count and export a judge's calls."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Sum

from annotation.files.writing import Export
from annotation.models import Annotator, Study
from captioning.judging.recording import lead, winner
from captioning.judging.replies import Tokens
from captioning.models import Call

MOST_CAUSES = 3
_BEFORE_SCORES = {
    "annotator": "judge__code",
    "annotator_kind": "judge__kind",
    "criterion": "criterion",
    "first_item": "first__code",
    "second_item": "second__code",
    "state": "state",
    "text": "text",
}
_AFTER_SCORES = ("cause", *Tokens._fields)


@dataclass(frozen=True)
class Cause:
    state: str
    cause: str
    calls: int


@dataclass(frozen=True)
class CallCounts:
    annotator: str
    annotator_kind: str
    answers: int
    malformed: int
    refused: int
    unanswered: int
    #: The commonest, among calls that gave no answer.
    causes: list[Cause]
    #: Answers of spans that lack a span which the judge gave.
    with_spans_left_out: int
    prompt_tokens: int | None
    completion_tokens: int | None
    reasoning_tokens: int | None
    in_both_orders: int
    orders_disagreed: int
    #: Verdicts on a prompt that was worded otherwise than most on their criterion.
    in_other_wording: int

    @property
    def dropped(self) -> str:
        return f"Dropped: {self.malformed:,} malformed, {self.refused:,} refused, {self.unanswered:,} with no reply."

    @property
    def notes(self) -> list[str]:
        """Put the other counts in sentences, leaving out those with nothing to say."""
        notes = [f"{each.calls:,} {each.state}: {each.cause}" for each in self.causes]
        if self.malformed or self.unanswered:
            notes.append("To try them all once more, choose “Ask dropped questions again” (--retry-dropped).")
        if self.with_spans_left_out:
            notes.append(
                f"In {self.with_spans_left_out:,} of the answers, a span was left out for its words or its label."
            )
        if self.in_both_orders:
            notes.append(f"The two orders disagreed on {self.orders_disagreed:,} of {self.in_both_orders:,}.")
        if self.in_other_wording:
            notes.append(
                f"The prompt's wording differs for {self.in_other_wording:,} of the verdicts: an earlier release "
                "asked for them, or the study's texts have changed. To judge afresh, erase this annotator."
            )
        return [*notes, self.tokens] if self.tokens else notes

    @property
    def tokens(self) -> str:
        if not (self.prompt_tokens or self.completion_tokens):
            return ""
        reasoning = f" (of which {self.reasoning_tokens:,} reasoning)" if self.reasoning_tokens else ""
        return f"Tokens: {self.prompt_tokens or 0:,} prompt, {self.completion_tokens or 0:,} completion{reasoning}."


def count_calls(judge: Annotator) -> CallCounts:
    states = dict(judge.calls.values_list("state").annotate(Count("pk")))
    with_cause = judge.calls.exclude(cause="")
    causes = (
        with_cause.exclude(state=Call.State.ANSWERED).values_list("state", "cause").annotate(n=Count("pk"))
    )
    tokens = judge.calls.aggregate(*(Sum(name) for name in Tokens._fields))
    winners = _winners_in_both_orders(judge)
    return CallCounts(
        annotator=judge.code,
        annotator_kind=judge.kind,
        answers=judge.answers.count(),
        malformed=states.get(Call.State.MALFORMED, 0),
        refused=states.get(Call.State.REFUSED, 0),
        unanswered=states.get(Call.State.SENT, 0),
        causes=[Cause(*each) for each in causes.order_by("-n", "cause")[:MOST_CAUSES]],
        with_spans_left_out=with_cause.filter(state=Call.State.ANSWERED).count(),
        **{name: tokens[f"{name}__sum"] for name in Tokens._fields},
        in_both_orders=len(winners),
        orders_disagreed=sum(one != other for one, other in winners),
        in_other_wording=_in_other_wording(judge),
    )


def _in_other_wording(judge: Annotator) -> int:
    answered = judge.calls.filter(state=Call.State.ANSWERED)
    counts = defaultdict(list)
    for criterion, _, calls in answered.values_list("criterion", "wording").annotate(Count("pk")):
        counts[criterion].append(calls)
    return sum(sum(each) - max(each) for each in counts.values())


def _winners_in_both_orders(judge: Annotator) -> list[list[int]]:
    """List what each order said, for the comparisons that have both."""
    if not judge.calls.filter(swapped=True).exists():
        return []
    compared = judge.calls.filter(state=Call.State.ANSWERED, second__isnull=False)
    winners = defaultdict(list)
    for *question, first, second, scores in compared.values_list(
        "key", "criterion", "first", "second", "scores"
    ):
        winners[tuple(question)].append(winner(lead(min(first, second), first, scores)))
    return [each for each in winners.values() if len(each) == 2]


def export_calls(study: Study) -> Export:
    calls = Call.objects.filter(judge__study=study).order_by("pk")
    rows = calls.values_list("scores", *_BEFORE_SCORES.values(), *_AFTER_SCORES).iterator()
    at = len(_BEFORE_SCORES)
    cells = ([*row[:at], *[*scores, None, None][:2], *row[at:]] for scores, *row in rows)
    return Export([*_BEFORE_SCORES, "first_score", "second_score", *_AFTER_SCORES], cells)
