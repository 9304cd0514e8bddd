"""Write a study's bundle."""

import shutil
import zipfile
from dataclasses import replace
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import translation
from django.utils.text import slugify

from analysis.report.assembly import Options, Report, build_report
from analysis.report.formats import FORMATS
from annotation.answering.wording import instructions
from annotation.images.storage import display_path
from annotation.leaderboard.derived_answers import update_derived_answers
from annotation.models import Study
from annotation.study.configuring import settings_toml
from captionjury.bundles import limits, records
from captionjury.bundles.data_card import data_card
from captionjury.bundles.entries import entry
from captionjury.bundles.snapshot import Choices, Snapshot, write_snapshot
from jobs.errors import UserError
from jobs.kinds import Progress


def write_bundle(
    study: Study, file: IO[bytes], choices: Choices, progress: Progress = lambda *_: None
) -> str:
    """Write the zip, and return a summary."""
    progress(0, "Reading the study")
    update_derived_answers(study)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as bundle:
        snapshot = write_snapshot(study.pk, choices, bundle)
        public, counts = snapshot.study, snapshot.tally.rows
        criteria = snapshot.tally.criteria if snapshot.rows else {}
        stems = {name: f"reports/{n}-{slugify(name) or 'criterion'}" for n, name in enumerate(criteria, 1)}
        manifest = _manifest(snapshot, stems).model_dump_json(indent=1).encode() + b"\n"
        limits.check_json(manifest, records.MANIFEST)
        bundle.writestr(records.MANIFEST, manifest)
        bundle.writestr("settings.toml", settings_toml(public))
        with translation.override(public.plan.language):
            bundle.writestr("instructions.md", instructions(public.plan))
        bundle.writestr("consent.txt", public.plan.consent)
        figures = {}
        for done, (criterion, stem) in enumerate(stems.items()):
            progress(0.2 + 0.5 * done / len(stems), f"Writing the report on {criterion}")
            report = _report(snapshot, criterion)
            figures[criterion] = report.figures
            for each in (FORMATS["html"], FORMATS["json"]):
                bundle.writestr(stem + each.suffix, each.write(report))
            del report  # or its answers would be in memory beside the next criterion's
        bundle.writestr("README.md", data_card(snapshot, figures, stems))
        _write_images(bundle, snapshot, progress)
        limits.check_unpacked(bundle.infolist())
    return (
        f"Bundled {counts['items']:,} items, {counts['answers']:,} answers and {len(snapshot.files):,} images. "
        "Before you publish it, fill in the places marked TO FILL IN in its README.md."
    )


def _manifest(snapshot: Snapshot, reports: dict[str, str]) -> records.Manifest:
    return records.Manifest(
        kind="captionjury-bundle",
        format=records.FORMAT,
        software=f"Caption Jury {settings.VERSION}",
        created_at=snapshot.taken_at,
        slug=snapshot.study.slug,
        title=snapshot.study.title,
        settings=snapshot.study.settings,
        rows=snapshot.tally.rows,
        reports=reports,
    )


def _report(snapshot: Snapshot, criterion: str) -> Report:
    """Build the report as `study_report` does, less the ranker's scores, which are of another moment."""
    plan = snapshot.study.plan
    asked_by = plan if snapshot.tally.rows["tickets"] else None
    options = Options(criterion=criterion, margin=plan.margin)
    report = build_report(snapshot.study.title, snapshot.rows or (), options, asked_by, in_turn=True)
    return replace(report, credit=plan.credit)


def _write_images(bundle: zipfile.ZipFile, snapshot: Snapshot, progress: Progress) -> None:
    """Add the display copies: they are what annotators saw, and have no metadata."""
    total = len(snapshot.files)
    for done, (path, (digest, name)) in enumerate(snapshot.files.items()):
        progress(0.7 + 0.3 * done / total, f"Adding image {done + 1:,} of {total:,}")
        try:
            stored = default_storage.open(display_path(digest))
        except FileNotFoundError:
            raise UserError(f"The image {name} is gone from the data folder. Leave the images out.") from None
        with stored, bundle.open(entry(path, zipfile.ZIP_STORED), "w") as copy:
            shutil.copyfileobj(stored, copy)
