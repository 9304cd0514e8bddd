"""Store a judge's calls and answers. It takes no ticket, and so no place in a quota or a budget."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePath

from django.db import transaction
from django.db.models import BigIntegerField, F
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation import vocabulary as words
from annotation.files.marks import StoredMarks
from annotation.models import Annotator, Answer, Question, Study
from captioning.core.verdicts import Verdict, nearest_point
from captioning.judging.hiding import shown
from captioning.judging.questions import Case
from captioning.judging.replies import Reply, Tokens
from captioning.models import Call, Spending
from jobs.errors import UserError

# A design may draw its questions afresh, so a judge answers a copy, numbered clear of any import's.
_COPY = 10_000


def judge_annotator(study: Study, model: str, source: str, *, remote: bool, both_orders: bool) -> Annotator:
    """Find or create the judge. Its code is published, so a hash stands for a folder's path in it."""
    name = model[:150]
    if not remote and PurePath(model).is_absolute():
        name = f"{PurePath(model).name[:140]}-{hashlib.sha256(model.encode()).hexdigest()[:6]}"
    code = f"judge:endpoint:{name}:{source}" if remote else f"judge:{name}:{source}"
    if both_orders:
        code += ":both-orders"
    # A bundle may have put a number in front.
    if renamed := study.annotators.filter(kind=words.MODEL, code__endswith=f"-{code}").first():
        return renamed
    judge, _ = Annotator.objects.get_or_create(study=study, code=code, defaults={"kind": words.MODEL})
    if judge.kind != words.MODEL:
        raise UserError(f"The study has an annotator called {code} already, of kind {judge.kind}.")
    return judge


@transaction.atomic
def open_call(judge: Annotator, case: Case, state: str | None, wording: str, cap: int | None) -> Call | None:
    """Record a request before it is made, and count it against any cap.

    Return None if another worker has made it, so that its call is no longer in `state`.
    """
    study = Study.lock(judge.study_id)
    asked = {"first": case.shown[0], "second": case.shown[1] if case.b else None, "wording": wording}
    call, new = Call.objects.get_or_create(
        judge=judge, key=case.key, criterion=case.criterion, swapped=case.swapped, defaults=asked
    )
    again = Call.objects.filter(pk=call.pk, state=state)
    if not new and not again.update(state=Call.State.SENT, text="", cause="", **asked):
        return None
    if cap is not None:
        _spend(study, cap)
    return call


def _spend(study: Study, cap: int) -> None:
    Spending.objects.get_or_create(study=study)
    if not Spending.objects.filter(study=study, requests__lt=cap).update(requests=F("requests") + 1):
        raise UserError(
            f"This study has reached its cap of {cap:,} calls. The answers so far are kept. "
            "An admin can raise CAPTIONJURY_JUDGE_MAX_CALLS; then run the judge again to resume."
        )


def _close(call: Call, tokens: Tokens, **outcome: object) -> bool:
    """Store how a request ended, and say whether it was still open."""
    spent = {
        name: Coalesce(name, 0, output_field=BigIntegerField()) + count
        for name, count in tokens._asdict().items()
        if count is not None
    }
    return bool(Call.objects.filter(pk=call.pk, state=Call.State.SENT).update(**outcome, **spent))


def drop(call: Call, state: str, reply: Reply) -> str:
    """Store a reply that gave no answer. Returns its cause, fit to show."""
    cause = shown(reply.cause)
    _close(call, reply.tokens, state=state, text=shown(reply.text) or cause, cause=cause)
    return cause


@transaction.atomic
def record(call: Call, case: Case, verdict: Verdict, tokens: Tokens, *, both_orders: bool) -> None:
    """Store a verdict and its answer. A comparison in both orders has its answer once both are in."""
    study = Study.lock(call.judge.study_id)
    texts = {"text": shown(verdict.reason), "cause": shown("; ".join(verdict.left_out))}
    if not _close(call, tokens, state=Call.State.ANSWERED, scores=verdict.scores, **texts):
        return
    if verdict.marks:
        marks = verdict.marks._replace(missing=shown(verdict.marks.missing))
        _answer(study, call.judge, case, len(marks.spans), marks=marks.stored())
    elif case.b is None:
        _answer(study, call.judge, case, nearest_point(verdict.scores[0], study.plan.scale))
    else:
        orders = call.judge.calls.filter(key=case.key, criterion=case.criterion, state=Call.State.ANSWERED)
        leads = [lead(case.a.pk, *each) for each in orders.values_list("first", "scores")]
        if not both_orders:
            _answer(study, call.judge, case, winner(leads[0]), a_first=case.a_first)
        elif len(leads) == 2:
            _answer(study, call.judge, case, winner(sum(leads)))


def lead(item: int, first: int, scores: Sequence[float]) -> float:
    """Say by how much an item outscored the other of a comparison, in which `first` was shown first."""
    difference = scores[0] - scores[1]
    return difference if item == first else -difference


def winner(lead_of_a: float) -> int:
    # Differences of decimal scores do not cancel exactly.
    if abs(lead_of_a) < 1e-9:
        return words.TIE
    return words.A_WINS if lead_of_a > 0 else words.B_WINS


def _answer(
    study: Study,
    judge: Annotator,
    case: Case,
    value: int,
    *,
    a_first: bool | None = None,
    marks: StoredMarks | None = None,
) -> None:
    lasting = study.questions.filter(pk=case.question or 0).exclude(batch__designed=True)
    question = lasting.first() or _copy(study, case)
    turned = question.item_a_id != case.a.pk
    Answer.objects.create(
        study=study,
        question=question,
        annotator=judge,
        criterion=case.criterion,
        value=-value if turned else value,
        marks=marks,
        a_was_left=None if a_first is None else a_first != turned,
        answered_at=timezone.now(),
        study_revision=study.revision + 1,
    )
    Study.objects.filter(pk=study.pk).update(revision=study.revision + 1)


def _copy(study: Study, case: Case) -> Question:
    rest = {"task": case.task, "item_a": case.a, "item_b": case.b, "wanted": 0}
    same = {"study": study, "key": case.key, "origin": case.origin, "repeat": _COPY}
    return Question.objects.get_or_create(**same, defaults=rest)[0]
