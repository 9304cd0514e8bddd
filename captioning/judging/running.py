"""The judge's job. Running it again resumes it."""

from dataclasses import asdict

from django.utils.module_loading import import_string

from annotation.models import Study
from captioning.judging.asking import Asking, due_calls
from captioning.judging.calls import count_calls
from captioning.judging.options import IMAGE, Endpoint, configured_endpoint
from captioning.judging.questions import JudgeQuestions
from captioning.judging.recording import judge_annotator
from captioning.judging.sending import Sender
from captioning.models import Call
from jobs.errors import UserError
from jobs.running import Run


def run_judge(
    run: Run,
    study_id: int,
    model: str,
    remote: bool,
    source: str,
    questions: str,
    limit: int | None,
    both_orders: bool = False,
    retry_dropped: bool = False,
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
    endpoint = _endpoint(model) if remote else None
    # By name, so that an endpoint's job loads no torch.
    ask = None if remote else import_string("captioning.judging.loading.local_judge")(run, model, source)
    judge = judge_annotator(study, model, source, remote=remote, both_orders=both_orders)
    # A job that is taken up after a crash would pay a third time.
    again = _asked_again(remote=remote, retry_dropped=retry_dropped and run.job.attempt == 1)
    due = due_calls(judge, to_ask.cases, limit, again, both_orders=both_orders)
    run.log(f"Calls to make as {judge.code}: {len(due):,}.")
    asking = Asking(run, judge, to_ask, due, both_orders=both_orders)
    if ask:
        asking.ask_in_turn(ask)
    elif endpoint:
        try:
            Sender(endpoint, asking).ask_all()
        except UserError:
            if tokens := count_calls(judge).tokens:
                run.log(tokens)
            raise
    counts = count_calls(judge)
    run.show(judge=asdict(counts) | {"passed_over": to_ask.unaskable})
    return "\n".join(
        [f"{judge.code} has given {counts.answers:,} model-labelled answers. {counts.dropped}", *counts.notes]
    )


def _endpoint(model: str) -> Endpoint:
    endpoint = configured_endpoint()
    if endpoint.model != model:
        raise UserError(f"This job is for {model}, but the worker's CAPTIONJURY_JUDGE_MODEL names another.")
    return endpoint


def _asked_again(*, remote: bool, retry_dropped: bool) -> list[str]:
    """List the states of the calls to make again. A whole reply is paid for twice only on request."""
    states: list[str] = [Call.State.FAILED, Call.State.REFUSED]
    if retry_dropped:
        return [*states, Call.State.SENT, Call.State.MALFORMED]
    return states if remote else [*states, Call.State.SENT]
