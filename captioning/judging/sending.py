"""Ask an endpoint several questions at once. Other threads only wait for replies: the job's own decides and stores."""

import json
import logging
import random
import ssl
import threading
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, as_completed, wait
from contextlib import suppress
from dataclasses import dataclass, replace

from captioning.core.verdicts import Prompt
from captioning.judging import recording
from captioning.judging.asking import Asking, Due
from captioning.judging.endpoint import post, request_body
from captioning.judging.options import Endpoint
from captioning.judging.parameters import FIRST_LIMIT, Parameters
from captioning.judging.replies import Fault, Reply
from captioning.models import Call
from jobs.errors import UserError

logger = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_BACKOFF, LONGEST_WAIT = 1.0, 60.0, 600.0
#: Seconds between looks at whether the job is cancelled, and for the last replies when the process must end.
POLL, GRACE = 0.5, 5.0
#: A 429 halves the number of requests at once, and this many answers add one back.
ANSWERS_TO_RECOVER = 16


@dataclass(frozen=True)
class _Try:
    """The next request for a call."""

    due: Due
    #: The state in which the last try left the call.
    state: str | None
    failures: int = 0
    #: On trial: an error may blame a parameter wrongly, so other calls get these only once they have worked.
    parameters: Parameters | None = None


@dataclass(frozen=True)
class _Request:
    attempt: _Try
    call: Call
    prompt: Prompt
    parameters: Parameters


class Sender:
    def __init__(self, endpoint: Endpoint, asking: Asking) -> None:
        self._endpoint, self._asking = endpoint, asking
        self._tls = ssl.create_default_context()
        self._parameters = Parameters(min(FIRST_LIMIT, endpoint.max_tokens))
        self._waiting = deque(_Try(due, due.state) for due in asking.due)
        self._under_way: dict[Future[Reply], _Request] = {}
        self._next_at = 0.0
        self._at_once: float = endpoint.concurrency
        #: Until then requests go one at a time, so that a wrong key or parameter costs one.
        self._has_answered = False

    def ask_all(self) -> None:
        try:
            while self._waiting or self._under_way:
                self._collect()
                self._asking.check()
                if self._has_room() and time.monotonic() >= self._next_at:
                    self._send(self._waiting.popleft())
        except Exception:
            self._store_last_replies(None)
            raise
        except (KeyboardInterrupt, SystemExit):
            self._store_last_replies(GRACE)
            raise

    def _has_room(self) -> bool:
        most = int(self._at_once) if self._has_answered else 1
        return bool(self._waiting) and len(self._under_way) < most

    def _collect(self) -> None:
        """Wait until a reply comes or the next request may go, and deal with the replies that have come."""
        seconds = min(max(self._next_at - time.monotonic(), 0), POLL) if self._has_room() else POLL
        if not self._under_way:
            time.sleep(seconds)
        for arrived in wait(self._under_way, seconds, FIRST_COMPLETED).done:
            self._settle(arrived)

    def _store_last_replies(self, seconds: float | None) -> None:
        """Wait for the requests under way, which are paid for whatever ends the job."""
        with suppress(TimeoutError):
            for arrived in as_completed([*self._under_way], seconds):
                try:
                    self._settle(arrived)
                except UserError:
                    continue  # the job has its reason to end already
                except Exception:
                    logger.exception("A judge's reply could not be stored")

    def _send(self, attempt: _Try) -> None:
        case, parameters = attempt.due.case, attempt.parameters or self._parameters
        prompt = self._asking.questions.prompt(case)
        body = request_body(self._endpoint, prompt, parameters)
        call = self._asking.open_call(case, attempt.state, self._endpoint.max_calls)
        if call is None:
            return
        reply = Future[Reply]()
        # A pool's threads would keep the process from ending until the slowest reply came.
        threading.Thread(target=self._post, args=(body, reply), daemon=True).start()
        self._under_way[reply] = _Request(attempt, call, prompt, parameters)
        self._next_at = time.monotonic() + 60 / self._endpoint.per_minute

    def _post(self, body: bytes, reply: Future[Reply]) -> None:
        try:
            reply.set_result(post(self._endpoint, self._tls, body))
        except Exception as error:
            reply.set_exception(error)

    def _settle(self, arrived: Future[Reply]) -> None:
        """Store a reply, and queue its call's next try if it has one. Until then the request stays under way."""
        request, reply = self._under_way[arrived], arrived.result()
        changed = self._parameters_after(request.parameters, reply)
        is_last = changed == request.parameters and reply.fault not in (Fault.PASSING, Fault.FINAL)
        if not is_last:
            recording.drop(request.call, Call.State.FAILED, reply)
        elif self._asking.store(request.attempt.due, request.call, request.prompt, reply):
            self._has_answered = True
            self._at_once = min(self._at_once + 1 / ANSWERS_TO_RECOVER, self._endpoint.concurrency)
        del self._under_way[arrived]
        if request.attempt.parameters and reply.fault in (None, Fault.CUT_OFF, Fault.DECLINED):
            self._adopt(request.parameters)
        attempt = replace(request.attempt, state=Call.State.FAILED)
        if changed != request.parameters:
            self._waiting.appendleft(replace(attempt, parameters=changed))
        elif not is_last:
            self._back_off(reply, attempt.failures)
            self._waiting.appendleft(replace(attempt, failures=attempt.failures + 1))

    def _parameters_after(self, sent: Parameters, reply: Reply) -> Parameters:
        """Guess at what a server refuses only on the run's first call, since each guess counts against the cap."""
        changed = sent.after(reply, self._endpoint.max_tokens)
        return sent.guess_after(reply) if changed == sent and not self._asking.done else changed

    def _adopt(self, parameters: Parameters) -> None:
        if parameters != self._parameters:
            self._parameters = parameters
            self._asking.run.log(
                f"To suit the endpoint, its parameters are {json.dumps(parameters.summary())}."
            )

    def _back_off(self, reply: Reply, failures: int) -> None:
        """Hold back every request, or raise if another try would not help."""
        cause = reply.cause.removesuffix(".")
        if reply.fault is Fault.FINAL:
            raise UserError(f"The endpoint answered {cause}. {reply.advice}")
        if reply.wait > LONGEST_WAIT:
            raise UserError(
                f"The endpoint asks for a wait of {reply.wait:,.0f} s ({cause}). Run the judge again later."
            )
        if failures == self._endpoint.retries:
            raise UserError(
                f"The endpoint failed {failures + 1} times; the last time, {cause}. Run the judge again to resume."
            )
        backoff = min(FIRST_WAIT * 2**failures, LONGEST_BACKOFF) * random.uniform(1, 1.25)
        seconds = max(reply.wait, backoff)
        self._next_at = max(self._next_at, time.monotonic() + seconds)
        if reply.is_rate_limit:
            self._at_once = max(self._at_once / 2, 1)
        self._asking.run.log(f"Trying again in {seconds:,.0f} s, after this: {cause}.")
