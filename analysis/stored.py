"""A long report is written by a job, in every format at once, and kept until a newer one replaces it."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from analysis.downloads import download_headers
from analysis.kinds import REPORT
from analysis.models import StoredReport, Summary, Tally
from analysis.report.assembly import Options
from analysis.report.formats import FORMATS
from analysis.report.formats.html import judges_body, report_body, standalone
from analysis.studies import study_report
from annotation.leaderboard.derived_answers import update_derived_answers
from annotation.models import Study
from annotation.study.counting import choose_criterion
from jobs.discarding import discard_files, files_under
from jobs.models import Job, served_queues
from jobs.queueing import cancel, enqueue_unless_failed
from jobs.running import Run

#: Up to this many answers, a page writes its report while the researcher waits.
SHORT = 3000
#: The parts that pages show: the whole report, and its section on model judges.
BODY, JUDGES = "body", "judges"
#: Raising this has stored reports written again, within one release.
_LAYOUT = 3


def is_long(study: Study) -> bool:
    return study.revision > SHORT


def stored_report(
    study: Study, criterion: str, name: str, *, viewer: bool = False
) -> tuple[StoredReport | None, Job | None]:
    """Find the latest stored report if it has the named file, and the job for a newer one if the study moved on."""
    # The default criterion is stored under its name, or asking for it in two ways would give two reports.
    criterion = criterion or choose_criterion(study)
    stored = study.reports.filter(criterion=criterion, for_viewers=viewer).order_by("pk").last()
    if stored and stored.stamp == _stamp(study):
        return stored, None
    # An earlier release wrote fewer formats.
    if stored and not default_storage.exists(f"{stored.prefix}.{name}"):
        stored = None
    key = f"report:{study.pk}:{hashlib.sha256(criterion.encode()).hexdigest()[:16]}{':viewers' * viewer}"
    title = f"Report on {study.slug}"
    job = enqueue_unless_failed(
        REPORT, title, subject=study.subject, key=key, study_id=study.pk, criterion=criterion, viewer=viewer
    )
    return stored, job


def stored_context(stored: StoredReport | None, job: Job | None) -> dict[str, object]:
    """Build the context of analysis/stored_notice.html."""
    return {"stored": stored, "rewriting": job, "reports_served": "general" in served_queues()}


def report_headers(study: Study, criterion: str, name: str, stored: StoredReport | None) -> dict[str, str]:
    """Name a report's file in the named format, and give its cut-off. `stored` is None if it was just written."""
    stale = stored is not None and stored.stamp != _stamp(study)
    criterion = criterion or choose_criterion(study)
    headers = download_headers(study, "report", FORMATS[name].suffix, criterion=criterion, stale=stale)
    return headers | {"X-Cutoff": str(stored.revision if stored else study.revision)}


def read_stored(report: StoredReport, name: str) -> bytes:
    with default_storage.open(f"{report.prefix}.{name}") as file:
        return file.read()


def run_report(run: Run, study_id: int, criterion: str, viewer: bool = False) -> str:
    study = Study.objects.get(pk=study_id)
    run.progress(0, "Working out the figures")
    # Deriving answers raises the revision. The stamp is taken after that, and before any answer is read.
    update_derived_answers(study)
    stamp, criterion = _stamp(study), criterion or choose_criterion(study)
    report = study_report(study, Options(criterion=criterion), viewer=viewer)
    prefix = f"reports/{study.pk}/{secrets.token_hex(8)}"
    run.progress(0.4, "Writing the files")
    body = report_body(report)  # once, since its charts are slow to draw
    default_storage.save(f"{prefix}.{BODY}", ContentFile(body.encode()))
    default_storage.save(f"{prefix}.{JUDGES}", ContentFile(judges_body(report).encode()))
    for done, (name, each) in enumerate(FORMATS.items(), 1):
        run.progress(0.4 + 0.6 * done / (len(FORMATS) + 1), "Writing the files")
        content = standalone(report.title, body) if name == "html" else each.write(report)
        default_storage.save(f"{prefix}.{name}", ContentFile(content))
    run.check()
    StoredReport.objects.create(
        study=study, criterion=criterion, stamp=stamp, prefix=prefix, for_viewers=viewer
    )
    # The one before stays, since a page may be reading it at this moment.
    _discard(study.reports.filter(criterion=criterion, for_viewers=viewer).order_by("-pk")[2:])
    _discard(study.reports.filter(criterion=""))  # an earlier release's, on the default criterion
    return f"Reported on {report.figures.answers.used:,} answers."


def _discard(reports: Iterable[StoredReport]) -> None:
    for old in reports:
        old.delete()
        for name in (BODY, JUDGES, *FORMATS):
            with suppress(OSError):
                default_storage.delete(f"{old.prefix}.{name}")


def forget_files(study: Study) -> None:
    """Delete the reports and bundles written before an erasure, which hold the person's answers."""
    for job in Job.objects.filter(subject=study.subject, kind=REPORT.name, state=Job.State.RUNNING):
        cancel(job)
    study.reports.all().delete()
    discard_files(files_under(f"reports/{study.pk}"))
    Tally.objects.filter(study=study).delete()
    Summary.objects.filter(study=study).delete()
    for job in Job.objects.filter(subject=study.subject, queue="general", result__has_key="file"):
        discard_files([job.result.pop("file")])
        job.save(update_fields=["result"])


def _stamp(study: Study) -> str:
    return f"{settings.VERSION}/{study.revision}/{study.items_revision}/{_LAYOUT}"
