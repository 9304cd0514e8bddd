"""The calls that a run has to make, and what becomes of each reply."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from annotation.models import Annotator
from captioning.core.verdicts import TOP, Prompt, Refused, read_marks, read_verdict
from captioning.judging import recording
from captioning.judging.questions import Case, JudgeQuestions
from captioning.judging.replies import Fault, Reply
from captioning.models import Call
from jobs.errors import UserError
from jobs.running import Run

DROPPED_IN_A_ROW = 5
_REFUSALS = (Fault.REJECTED, Fault.DECLINED)


@dataclass(frozen=True)
class Due:
    case: Case
    #: That of its call, if it has been asked before.
    state: str | None = None


def due_calls(
    judge: Annotator, cases: list[Case], limit: int | None, again: Collection[str], *, both_orders: bool
) -> list[Due]:
    """List the calls never made, then those in the states to ask `again`. `limit` counts earlier runs' questions."""
    calls = judge.calls.values_list("key", "criterion", "swapped", "state")
    states = {(key, criterion, swapped): state for key, criterion, swapped, state in calls}
    # A study that came from a bundle has the answers without their calls.
    answered = set(judge.answers.values_list("question__key", "criterion"))
    begun = {key for key, *_ in [*states, *answered]}
    new = [*dict.fromkeys(case.key for case in cases if case.key not in begun)]
    allowed = begun | set(new if limit is None else new[: max(limit - len(begun), 0)])
    due = [
        Due(order, states.get((case.key, case.criterion, order.swapped)))
        for case in cases
        if case.key in allowed and (case.key, case.criterion) not in answered
        for order in ([case, case.in_other_order()] if both_orders and case.b else [case])
    ]
    return [each for each in due if each.state is None] + [each for each in due if each.state in again]


def _no_verdict(prompt: Prompt) -> str:
    wanted = (
        "one list of spans" if prompt.labels else f"a score from 0 to {TOP} for each caption, and a reason"
    )
    return f"the reply had no verdict in JSON, which needs {wanted}"


class Asking:
    """One run's calls. Only the job's own thread may use it."""

    def __init__(
        self, run: Run, judge: Annotator, questions: JudgeQuestions, due: list[Due], *, both_orders: bool
    ) -> None:
        self.run, self.judge, self.questions, self.due = run, judge, questions, due
        self._both_orders = both_orders
        self.done = self._dropped_in_a_row = 0
        self._last_cause = ""

    def check(self) -> None:
        """Raise if the job is cancelled, or if the judge seems to answer nothing."""
        self.run.progress(self.done / len(self.due), f"Asked {self.done:,} of {len(self.due):,}")
        self.run.check()
        self.require_answers()

    def require_answers(self) -> None:
        if self._dropped_in_a_row >= DROPPED_IN_A_ROW:
            raise UserError(
                f"The judge refused {DROPPED_IN_A_ROW} questions in a row, or garbled its replies. "
                f"The last cause: {self._last_cause}"
            )

    def open_call(self, case: Case, state: str | None, cap: int | None = None) -> Call | None:
        return recording.open_call(self.judge, case, state, self.questions.wording(case.criterion), cap)

    def store(self, due: Due, call: Call, prompt: Prompt, reply: Reply) -> bool:
        """Store the last reply to a call, and say whether it had a verdict."""
        if not reply.fault:
            verdict = (
                read_marks(reply.text, prompt) if prompt.labels else read_verdict(reply.text, prompt.keys)
            )
            if verdict and (verdict.scores or verdict.marks):
                recording.record(call, due.case, verdict, reply.tokens, both_orders=self._both_orders)
                self.done, self._dropped_in_a_row = self.done + 1, 0
                return True
            reply = replace(reply, cause="; ".join(verdict.left_out) if verdict else _no_verdict(prompt))
        state = Call.State.REFUSED if reply.fault in _REFUSALS else Call.State.MALFORMED
        self._last_cause = recording.drop(call, state, reply)
        self.done += 1
        # Calls that were dropped before come together, and may well be dropped again.
        self._dropped_in_a_row += due.state is None
        return False

    def ask_in_turn(self, ask: Callable[[Prompt], str]) -> None:
        """Put each question to a local model."""
        for due in self.due:
            self.check()
            prompt = self.questions.prompt(due.case)
            if call := self.open_call(due.case, due.state):
                try:
                    reply = Reply(ask(prompt))
                except Refused as refusal:
                    reply = Reply(fault=Fault.REJECTED, cause=str(refusal))
                self.store(due, call, prompt, reply)
        self.require_answers()
