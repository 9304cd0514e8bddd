"""The judge's job. Running it again resumes it."""

import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from django.utils.module_loading import import_string

from annotation.models import Annotator, Study
from captioning.core.verdicts import Prompt, Refused, read_verdict
from captioning.judging import recording
from captioning.judging.endpoint import EndpointJudge
from captioning.judging.options import IMAGE, configured_endpoint
from captioning.judging.questions import Case, JudgeQuestions
from captioning.judging.results import count_calls
from captioning.models import Call
from jobs.errors import UserError
from jobs.running import Cancelled, Run

REFUSALS_IN_A_ROW = 5
Ask = Callable[[Prompt], str]


def run_judge(
    run: Run, study_id: int, model: str, remote: bool, source: str, questions: str, limit: int | None
) -> str:
    study = Study.objects.get(pk=study_id)
    to_ask = JudgeQuestions(study, source, questions)
    lacking = f"a caption or {'an image file' if source == IMAGE else 'references'}"
    if to_ask.unaskable and not to_ask.cases:
        raise UserError(f"Every question lacks {lacking}. Import those first.")
    if not to_ask.cases:
        raise UserError("There is no question for a judge yet. Collect or import some answers first.")
    if to_ask.unaskable:
        run.log(f"Passing over {to_ask.unaskable:,} questions that lack {lacking}.")
    endpoint = _endpoint(run, study, model) if remote else None
    if endpoint:
        ask: Ask = endpoint.ask
    else:
        # By name, so that an endpoint's job loads no torch.
        ask = import_string("captioning.judging.loading.local_judge")(run, model, source)
    judge = recording.judge_annotator(study, model, source, remote=remote)
    if not remote:
        judge.calls.filter(state=Call.State.SENT).delete()
    due, refusals = _due(judge, to_ask.cases, limit), 0
    run.log(f"Calls to make as {judge.code}: {len(due):,}.")
    for done, case in enumerate(due):
        run.progress(done / len(due), f"Asked {done:,} of {len(due):,}")
        if endpoint:
            # Before the call is on record, so that a stop during the wait loses no question.
            endpoint.wait()
        run.check()
        refusal = _ask_and_store(ask, judge, case, to_ask.prompt(case))
        refusals = refusals + 1 if refusal else 0
        if refusals == REFUSALS_IN_A_ROW:
            raise UserError(
                f"The judge refused {refusals} questions in a row, or garbled its replies ({refusal}). "
                "It may not take images, or prompts this long, or may need more tokens to reply."
            )
    counts = count_calls(judge)
    run.show(judge=asdict(counts) | {"passed_over": to_ask.unaskable})
    return (
        f"{judge.code} has given {counts.answers:,} model-labelled answers. Dropped: "
        f"{counts.malformed:,} malformed, {counts.refused:,} refused, {counts.unanswered:,} with no reply."
    )


def _endpoint(run: Run, study: Study, model: str) -> EndpointJudge:
    endpoint = configured_endpoint()
    if endpoint.model != model:
        raise UserError(f"This job is for {model}, but the worker's CAPTIONJURY_JUDGE_MODEL names another.")

    def pause(seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.5))
            run.check()

    return EndpointJudge(endpoint, partial(recording.spend, study, endpoint.max_calls), pause)


def _due(judge: Annotator, cases: list[Case], limit: int | None) -> list[Case]:
    """List the cases left to ask, with refused ones last. `limit` counts the questions of earlier runs too."""
    states = {(key, name): state for key, name, state in judge.calls.values_list("key", "criterion", "state")}
    # A study that came from a bundle has the answers without their calls.
    states |= dict.fromkeys(judge.answers.values_list("question__key", "criterion"), Call.State.ANSWERED)
    begun = {key for key, _ in states}
    new = [*dict.fromkeys(case.key for case in cases if case.key not in begun)]
    allowed = begun | set(new if limit is None else new[: max(limit - len(begun), 0)])
    wanted = [(case, states.get((case.key, case.criterion))) for case in cases if case.key in allowed]
    unasked = [case for case, state in wanted if state is None]
    return unasked + [case for case, state in wanted if state == Call.State.REFUSED]


def _ask_and_store(ask: Ask, judge: Annotator, case: Case, prompt: Prompt) -> str:
    """Make one call and store what came of it. Returns why it gave no answer, if it gave none."""
    if (call := recording.open_call(judge, case)) is None:
        return ""
    try:
        reply = ask(prompt)
    except Refused as refusal:
        recording.close_call(call, Call.State.REFUSED, str(refusal))
        return str(refusal)
    except (UserError, Cancelled):
        # No reply is on its way, so the question is still due.
        call.delete()
        raise
    if verdict := read_verdict(reply, prompt.keys):
        recording.record(call, case, verdict)
        return ""
    recording.close_call(call, Call.State.MALFORMED, reply)
    return "the last had no verdict in JSON"
