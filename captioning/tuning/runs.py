"""A run is one job, or several if it was resumed. They share a folder of checkpoints."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from annotation.models import Study
from captioning.core.clip_names import prompt_for
from captioning.extra import require
from captioning.kinds import TUNE
from captioning.tuning.results import predates_clip_prompt
from jobs.errors import UserError
from jobs.models import Job
from jobs.queueing import enqueue
from learning.scheduling import jobs_of


def tuning_jobs(study: Study) -> QuerySet[Job]:
    return jobs_of(study, TUNE).reverse()


def folder_of(job: Job) -> str:
    return job.arguments.get("folder") or f"tuning/runs/{job.pk}-{job.created_at:%Y%m%d%H%M%S%f}"


def split_path(job: Job) -> str:
    return f"tuning/splits/{folder_of(job).rpartition('/')[2]}.json"


def jobs_of_run(study: Study, job: Job) -> QuerySet[Job]:
    """List the jobs of this job's run, latest first."""
    folder = folder_of(job)
    first = int(folder.rpartition("/")[2].partition("-")[0])
    return tuning_jobs(study).filter(Q(arguments__folder=folder) | Q(pk=first))


def last_job_of_run(study: Study, number: int | None, purpose: str = "") -> Job:
    """Find the last job of the run that has this job, or of the latest run. `purpose` ends the error's sentence."""
    jobs = tuning_jobs(study)
    if (asked := (jobs if number is None else jobs.filter(pk=number)).first()) is None:
        raise UserError(f"{study.slug} has no tuning run{'' if number is None else f' {number}'}{purpose}.")
    return jobs_of_run(study, asked)[0]


def resume(study: Study, number: int | None = None, user: User | None = None) -> Job:
    """Go on with the run of this job, or else the latest. One that is under way is joined."""
    require("peft", "pycocoevalcap")
    job = last_job_of_run(study, number, " to resume")
    if job.active:
        return job
    if job.state == Job.State.DONE:
        raise UserError(f"Run {job.pk} has finished, so there is nothing to resume.")
    folder = folder_of(job)
    arguments = job.arguments | {"folder": folder}
    return enqueue(TUNE, job.title, subject=study.subject, key=folder, user=user, **arguments)


def summary(job: Job) -> str:
    lines = [job.message, f"On {job.result['images']['held_out']:,} held-out images:"]
    for row in job.result["held_out"]:
        interval = ", 95% interval {:+.3f} to {:+.3f}".format(*row["ci95"]) if row["ci95"] else ""
        means = "{before:.3f} before, {after:.3f} after, a change of {change:+.3f}".format(**row)
        lines.append(f"  {row['name']}: {means}{interval}")
    if encoder := job.arguments["options"].get("encoder"):
        lines.append(f"The reward's encoder is {encoder}.")
    return "\n".join(lines)


def prompt_warning(job: Job) -> str:
    """Warn of a run whose CLIP-S lacks the prompt that its encoder should get."""
    options = job.arguments["options"]
    needs_prompt = options["reward"] == "clip" and prompt_for(options["encoder"])
    if needs_prompt and predates_clip_prompt(job.result.get("checks", [])):
        return (
            "An earlier release began this run. Its CLIP-S has no prompt, so it is not the published metric."
        )
    return ""


def next_step(study: Study, job: Job) -> str:
    """Say how to have people judge a finished run, unless its adapter changes nothing."""
    command = f"captionjury compare_tuned {study.slug} {suggested_slug(study, job)} --run {job.pk}"
    return f"To ask people whether it is better: {command}" if job.result["kept"] else ""


def suggested_slug(study: Study, job: Job) -> str:
    return f"{study.slug[:40]}-run-{job.pk}"
