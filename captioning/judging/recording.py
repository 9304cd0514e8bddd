"""Store a judge's calls and answers. It takes no ticket, and so no place in a quota or a budget."""

import hashlib
from pathlib import PurePath

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation import vocabulary as words
from annotation.models import Annotator, Answer, Question, Study
from captioning.core.verdicts import Verdict, nearest_point
from captioning.judging.options import without_key
from captioning.judging.questions import Case
from captioning.models import Call, Spending
from jobs.errors import UserError

LONGEST_TEXT = 1000
# A design may draw its questions afresh, so a judge answers a copy, numbered clear of any import's.
_COPY = 10_000


def judge_annotator(study: Study, model: str, source: str, *, remote: bool) -> Annotator:
    """Find or create the judge. Its code is published, so a hash stands for a folder's path in it."""
    name = model[:150]
    if not remote and PurePath(model).is_absolute():
        name = f"{PurePath(model).name[:140]}-{hashlib.sha256(model.encode()).hexdigest()[:6]}"
    code = f"judge:endpoint:{name}:{source}" if remote else f"judge:{name}:{source}"
    # A bundle may have put a number in front.
    if renamed := study.annotators.filter(kind=words.MODEL, code__endswith=f"-{code}").first():
        return renamed
    judge, _ = Annotator.objects.get_or_create(study=study, code=code, defaults={"kind": words.MODEL})
    if judge.kind != words.MODEL:
        raise UserError(f"The study has an annotator called {code} already, of kind {judge.kind}.")
    return judge


def spend(study: Study, cap: int) -> None:
    Spending.objects.get_or_create(study=study)
    if not Spending.objects.filter(study=study, requests__lt=cap).update(requests=F("requests") + 1):
        raise UserError(
            f"This study has reached its cap of {cap:,} calls. The answers so far are kept. "
            "An admin can raise CAPTIONJURY_JUDGE_MAX_CALLS; then run the judge again to resume."
        )


def open_call(judge: Annotator, case: Case) -> Call | None:
    """Record a call before it is made. Return None if another worker has made it."""
    first, second = case.shown[0], case.shown[1] if case.b else None
    call, new = Call.objects.get_or_create(
        judge=judge, key=case.key, criterion=case.criterion, defaults={"first": first, "second": second}
    )
    again = Call.objects.filter(pk=call.pk, state=Call.State.REFUSED)
    return call if new or again.update(state=Call.State.SENT, first=first, second=second) else None


def close_call(call: Call, state: str, text: str, scores: tuple[float, ...] = ()) -> None:
    kept = "".join(letter if letter.isprintable() else " " for letter in without_key(text)[:LONGEST_TEXT])
    Call.objects.filter(pk=call.pk).update(state=state, text=kept, scores=scores)


@transaction.atomic
def record(call: Call, case: Case, verdict: Verdict) -> None:
    study = Study.lock(call.judge.study_id)
    if case.b is None:
        value = nearest_point(verdict.scores[0], study.plan.scale)
    else:
        a, b = verdict.scores if case.a_first else verdict.scores[::-1]
        winner = words.A_WINS if a > b else words.B_WINS
        value = words.TIE if a == b else winner
    lasting = study.questions.filter(pk=case.question or 0).exclude(batch__designed=True)
    question = lasting.first() or _copy(study, case)
    turned = question.item_a_id != case.a.pk
    Answer.objects.create(
        study=study,
        question=question,
        annotator=call.judge,
        criterion=case.criterion,
        value=-value if turned else value,
        a_was_left=None if case.b is None else case.a_first != turned,
        answered_at=timezone.now(),
        study_revision=study.revision + 1,
    )
    Study.objects.filter(pk=study.pk).update(revision=study.revision + 1)
    close_call(call, Call.State.ANSWERED, verdict.reason, verdict.scores)


def _copy(study: Study, case: Case) -> Question:
    rest = {"task": case.task, "item_a": case.a, "item_b": case.b, "wanted": 0}
    same = {"study": study, "key": case.key, "origin": case.origin, "repeat": _COPY}
    return Question.objects.get_or_create(**same, defaults=rest)[0]
