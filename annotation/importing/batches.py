"""An import writes in short transactions, so annotators never wait on it, and appears in one last step."""

import itertools
import logging
import time
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models import F
from django.utils import timezone

from annotation.importing import bulk
from annotation.importing.overlaps import OverlapNotes
from annotation.importing.shortened_files import is_shortened_file
from annotation.models import Annotator, Answer, Batch, Image, Item, Question, Reference, Study
from jobs.errors import UserError

ROWS_PER_TRANSACTION = 1000
ABANDONED_AFTER, LONGEST_WAIT = timedelta(seconds=40), timedelta(seconds=50)
ABANDONED = datetime(1970, 1, 1, tzinfo=UTC)

logger = logging.getLogger(__name__)

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)


@dataclass
class Writer:
    study: Study
    batch: Batch
    #: The study's counters, as they will be published. Nothing else changes them while an import has its turn.
    askable: int
    paired: int
    #: Changes to rows that are visible already wait for the last step.
    changed: list[tuple[Sequence[models.Model], list[str]]] = field(default_factory=list)
    rows: int = 0
    answers: int = 0
    #: The `study_revision` that all of its answers were written with.
    stamp: int = 0
    overlaps: OverlapNotes = field(default_factory=OverlapNotes)
    #: Steps that belong to the last one, and so are made with it or not at all.
    finish: list[Callable[[Study], None]] = field(default_factory=list)
    #: What undoing the import that this one replaces did.
    replaced: str = ""
    _pace: bulk.Pace = field(default_factory=bulk.Pace)

    def keep_alive(self) -> None:
        alive = Batch.objects.filter(pk=self.batch.pk, touched_at__gt=ABANDONED)
        if not alive.update(touched_at=timezone.now()):
            raise UserError("This import stalled and another took its place. Run it again.")

    def in_parts(self, rows: Iterable[T]) -> Iterator[list[T]]:
        """Yield the rows in parts, and keep the batch alive meanwhile."""
        rest = iter(rows)
        return self.kept_alive(iter(lambda: [*itertools.islice(rest, ROWS_PER_TRANSACTION)], []))

    def kept_alive(self, parts: Iterable[T]) -> Iterator[T]:
        """Yield the parts, and keep the batch alive through a long pass that writes nothing."""
        due = 0.0
        for part in parts:
            if time.monotonic() >= due:
                self.keep_alive()
                due = time.monotonic() + ABANDONED_AFTER.total_seconds() / 8
            yield part

    @contextmanager
    def _turn(self, rows: int = 0) -> Iterator[None]:
        with self._pace.turn(rows), transaction.atomic():
            self.keep_alive()
            yield

    def create(self, rows: list[M]) -> list[M]:
        rest = iter(rows)
        while some := [*itertools.islice(rest, min(self._pace.rows, ROWS_PER_TRANSACTION))]:
            with self._turn(len(some)):
                type(rows[0])._default_manager.bulk_create(some)
        self.rows += len(rows)
        return rows

    def insert(
        self, model: type[models.Model], names: Sequence[str], rows: Iterable[Any], **shared: Any
    ) -> Sequence[int]:
        """Write plain values by the million, and return their ids. `shared` has values that all rows have."""
        ids, rest = array("q"), iter(rows)
        while some := [*itertools.islice(rest, self._pace.rows)]:
            with self._turn(len(some)):
                ids.extend(bulk.insert(model, names, some, study=self.study, batch=self.batch, **shared))
        self.rows += len(ids)
        return ids

    def summary(self, own: str) -> str:
        return f"{self.replaced} {own}".lstrip()

    def change(self, rows: Sequence[models.Model], fields: list[str]) -> None:
        if rows:
            self.changed.append((rows, fields))


@contextmanager
def importing(
    study: Study,
    source: str,
    *,
    kind: str = "",
    designed: bool = False,
    finish: Sequence[Callable[[Study], None]] = (),
) -> Iterator[Writer]:
    """Publish what the block writes if it ends well, and remove it if not."""
    with holding_imports(study):
        batch = Batch.objects.create(study=study, source=source[:500], kind=kind, designed=designed)
    try:
        writer = Writer(study, batch, study.askable, study.paired, finish=[*finish])
        # Within a caller's transaction, a savepoint keeps it usable for the clearing up after a failure.
        with bulk.large_cache(), transaction.atomic() if connection.in_atomic_block else nullcontext():
            yield writer
        changes_rows = writer.rows or writer.changed or writer.replaced
        is_empty = not (changes_rows or is_shortened_file(batch, writer.overlaps))
        if not is_empty:
            for overlap in writer.overlaps.rows(batch):
                writer.create([overlap])
        with transaction.atomic():
            Study.lock(study.pk)
            if is_empty:
                Batch.objects.filter(pk=batch.pk).delete()
            else:
                _publish(writer)
            for step in writer.finish:
                study.refresh_from_db()
                step(study)
    finally:
        if Batch.objects.filter(pk=batch.pk, published=False).exists():
            discard(batch)
    study.refresh_from_db()


@contextmanager
def holding_imports(study: Study) -> Iterator[None]:
    """Open a transaction in which the study is locked and up to date, and no import is under way.

    It first waits a while for one that is, which is long enough to see if that has died. Inside a transaction it
    does not, since the caller's lock would stall that import.
    """
    deadline = timezone.now() + LONGEST_WAIT
    unfinished = study.batches.filter(published=False)
    for attempt in itertools.count():
        # Marked first, so that an importer that was only slow cannot publish half of its rows.
        unfinished.filter(touched_at__lt=timezone.now() - ABANDONED_AFTER).update(touched_at=ABANDONED)
        for batch in unfinished.filter(touched_at=ABANDONED):
            discard(batch)
        with transaction.atomic():
            Study.lock(study.pk)
            if not unfinished.exists():
                study.refresh_from_db()
                yield
                return
        if connection.in_atomic_block or timezone.now() >= deadline:
            raise UserError(f"Another import into {study.slug} is under way. Try again later.")
        if attempt == 0:
            logger.warning(
                "Waiting for another import into %s. If that one was killed, this goes on within %.0f seconds.",
                study.slug,
                ABANDONED_AFTER.total_seconds(),
            )
        time.sleep(0.5)


def _publish(writer: Writer) -> None:
    with transaction.atomic():
        study = Study.lock(writer.study.pk)
        writer.keep_alive()
        for rows, fields in writer.changed:
            bulk.update(rows, fields)
        # A stamp above every cut-off so far, and within the next, serves as it is. Only an import that
        # annotators have outpaced, and so a small one, needs another while they wait.
        if writer.answers and not study.revision < writer.stamp <= study.revision + writer.answers:
            Answer.objects.filter(batch=writer.batch).update(study_revision=study.revision + writer.answers)
        Study.objects.filter(pk=study.pk).update(
            revision=F("revision") + writer.answers,
            items_revision=F("items_revision") + 1,
            askable=writer.askable,
            paired=writer.paired,
        )
        Batch.objects.filter(pk=writer.batch.pk).update(published=True)


def discard(batch: Batch) -> None:
    for model in (Answer, Question, Annotator, Item, Reference, Image):
        rows = model._default_manager.filter(batch=batch)
        while some := list(rows.values_list("pk", flat=True)[:ROWS_PER_TRANSACTION]):
            model._default_manager.filter(pk__in=some).delete()
    batch.delete()
