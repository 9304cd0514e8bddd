"""Prune the cache of embedded prompts. Whatever is missing from it is worked out again, to the same numbers."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import Q
from django.utils import timezone

from annotation.models import Image
from annotation.study.unfinished import whole_studies
from captioning.kinds import PRUNE, TUNE
from jobs.discarding import files_under, folder_listing
from jobs.models import Job
from jobs.queueing import enqueue

PROMPTS = "tuning/prompts"
KEPT_FOR = timedelta(days=7)
_EVERY_SECONDS = 3600
_next_pruning = 0.0


def prompt_path(fingerprint: str, digest: str) -> str:
    return f"{PROMPTS}/{fingerprint}/{digest[:2]}/{digest}.safetensors"


def prune_prompts(run: object = None) -> str:
    """Delete each prompt unless a recent run had its captioner, and that run's study has its image."""
    deleted = 0
    for fingerprint in folder_listing(PROMPTS)[0]:
        folder = f"{PROMPTS}/{fingerprint}"
        # Listed first, so that a run that begins meanwhile loses nothing that it has written.
        paths = set(files_under(folder))
        users = _recent_users(fingerprint)
        images = Image.objects.filter(study__in=users).values_list("digest", flat=True)
        for path in paths - {prompt_path(fingerprint, digest) for digest in images}:
            default_storage.delete(path)
            deleted += 1
        if not users:
            _delete_empty(folder)
    return f"Deleted {deleted:,} cached prompts."


def _delete_empty(folder: str) -> None:
    for inner in folder_listing(folder)[0]:
        _delete_empty(f"{folder}/{inner}")
    with suppress(OSError):  # a run has just written to it
        default_storage.delete(folder)


def _recent_users(fingerprint: str) -> list[int]:
    """List the studies with a run of this captioner that is under way, or ended within `KEPT_FOR`."""
    recent = Q(state__in=Job.ACTIVE) | Q(finished_at__gt=timezone.now() - KEPT_FOR)
    # A run that has not loaded its captioner, or is an earlier release's, may have any.
    same = Q(result__fingerprint=fingerprint) | ~Q(result__has_key="fingerprint")
    subjects = set(Job.objects.filter(recent, same, kind=TUNE.name).values_list("subject", flat=True))
    return [study.pk for study in whole_studies().only("pk") if study.subject in subjects]


def queue_pruning_now_and_then(**_: Any) -> None:
    global _next_pruning
    if time.monotonic() >= _next_pruning:
        _next_pruning = time.monotonic() + _EVERY_SECONDS
        if folder_listing(PROMPTS)[0]:
            enqueue(PRUNE, "Prune tuning's cache", key=PRUNE.name)
