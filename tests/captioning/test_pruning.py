from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from captioning.tuning import pruning
from captioning.tuning.pruning import PROMPTS, prompt_path, prune_prompts
from captionjury.backups import files
from jobs.discarding import files_under, folder_listing
from jobs.models import Job
from jobs.running import run_job
from tests.captioning import test_tuning
from tests.factories import command, make_study

tiny, tunable_study = test_tuning.tiny, test_tuning.study


@pytest.fixture
def study(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "storage"
    return make_study(images=2, captions=1)


def cache(study, fingerprint):
    paths = {prompt_path(fingerprint, image.digest) for image in study.images.all()}
    return {default_storage.save(path, ContentFile(b"vectors")) for path in paths}


def ran(study, state, days_ago, **result):
    ended = None if days_ago is None else timezone.now() - timedelta(days=days_ago)
    Job.objects.create(kind="tune", subject=study.subject, state=state, finished_at=ended, result=result)


@pytest.mark.parametrize(
    ("state", "days_ago", "result", "kept"),
    [
        ("running", None, {"fingerprint": "1234"}, ["1234"]),
        ("cancelled", 6, {"fingerprint": "1234"}, ["1234"]),
        ("done", 8, {"fingerprint": "1234"}, []),
        ("queued", None, {}, ["1234", "abcd"]),
        ("failed", 6, {"reward": "an earlier release's"}, ["1234", "abcd"]),
        ("failed", 8, {"reward": "an earlier release's"}, []),
    ],
)
def test_prompts_stay_while_a_recent_run_may_use_them(study, state, days_ago, result, kept):
    cached = {fingerprint: cache(study, fingerprint) for fingerprint in ("1234", "abcd")}
    cache(study, "1234")  # two runs that wrote at once
    default_storage.save(prompt_path("1234", "0" * 64), ContentFile(b"of an image that is gone"))
    ran(study, state, days_ago, **result)
    prune_prompts()
    assert set(files_under(PROMPTS)) == {path for each in kept for path in cached[each]}
    assert sorted(folder_listing(PROMPTS)[0]) == kept


def test_deleting_a_study_deletes_the_prompts_that_no_other_run_uses(study):
    larger = make_study("larger", images=3, captions=1)
    assert len(cache(larger, "abcd")) == 3
    for each in (study, larger):
        ran(each, "done", 0, fingerprint="abcd")
    command("delete_study", "larger", "--yes")
    assert set(files_under(PROMPTS)) == {prompt_path("abcd", image.digest) for image in study.images.all()}


def test_a_worker_prunes_by_itself_and_a_backup_leaves_the_cache_out(study, monkeypatch):
    cache(study, "abcd")
    checkpoint = default_storage.save("tuning/runs/1/000000000.zip", ContentFile(b"weights"))
    assert [*files.walk("tuning")] == [checkpoint]
    monkeypatch.setattr(pruning, "_next_pruning", 0.0)
    for _ in range(2):
        pruning.queue_pruning_now_and_then()
        run_job(Job.objects.get(kind="prune_prompts").pk)
    assert [*files_under("tuning")] == [checkpoint]


@pytest.mark.one_database("the tests above prune on both")
def test_a_run_prunes_other_captioners_prompts_and_replaces_a_damaged_one(tunable_study, tiny):
    stale = cache(tunable_study, "abcd")
    first = test_tuning.tune(tiny, steps=1)
    own = set(files_under(PROMPTS))
    assert len(own) == 4 and own.isdisjoint(stale)
    default_storage.delete(damaged := min(own))
    default_storage.save(damaged, ContentFile(b"cut short"))
    assert test_tuning.tune(tiny, steps=1)["checks"] == first["checks"]
    assert set(files_under(PROMPTS)) == own
