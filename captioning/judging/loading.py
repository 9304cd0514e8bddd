"""A local judge, for a worker."""

from collections.abc import Callable

from captioning.core.local_judge import LocalJudge
from captioning.core.verdicts import Prompt
from captioning.judging.options import IMAGE
from jobs.errors import UserError
from jobs.running import Run
from learning.tasks.device import job_device


def local_judge(run: Run, model: str, source: str) -> Callable[[Prompt], str]:
    device = job_device(run)
    run.progress(0, "Loading the model")
    try:
        judge = LocalJudge(model, device)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise UserError(f"The model {model} cannot be loaded: {cause}") from None
    if source == IMAGE and not judge.sees:
        raise UserError(f"{model} reads only text, so it must judge from references.")
    return judge.ask
