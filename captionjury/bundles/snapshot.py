"""Write a study's tables into a bundle as they stood at one moment, under pseudonyms."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any
from zipfile import ZipFile

from django.db.models import F
from django.utils import timezone

from analysis.report.answer_table import AnswerTable
from annotation.exporting import spans
from annotation.exporting.tables import export_items, streamed_answers
from annotation.files.answers import COLUMNS, AnswerRow
from annotation.files.writing import Export, lines
from annotation.importing.questions import export_questions
from annotation.models import Annotator, Image, Item, Question, Reference, Study, Ticket
from annotation.study.counting import counted_answers
from annotation.study.names import WITHHELD, pseudonyms, scrubber
from annotation.study.purposes import Purpose
from annotation.vocabulary import SPANS
from captionjury.backups.transactions import lift_time_limits, one_moment
from captionjury.bundles import limits, privacy, records
from captionjury.bundles.entries import write_pieces
from captionjury.bundles.tally import Tally


@dataclass(frozen=True)
class Choices:
    #: Off unless asked for, since an image's licence may forbid passing it on.
    images: bool = False
    keep_codes: bool = False
    withhold_reasons: bool = False
    no_reports: bool = False


@dataclass(frozen=True)
class Snapshot:
    """What the rest of a bundle is written from, once its tables are."""

    #: Not a stored row: its settings are the public ones.
    study: Study
    taken_at: datetime
    choices: Choices
    tally: Tally
    annotators: list[records.AnnotatorRecord]
    #: The answers as the report reads them. None if the bundle is to have no reports.
    rows: AnswerTable | None
    #: By each image file's path in the bundle: its content hash here, and an image's name for it.
    files: dict[str, tuple[str, str]]
    renumbered: bool


class _People:
    """Those who answered, and what they typed, as a bundle may show them."""

    def __init__(self, study: Study, choices: Choices) -> None:
        everyone = list(Annotator.objects.of(study).order_by("pk"))
        answered = set(counted_answers(study, Purpose.RECORD).values_list("annotator", flat=True).distinct())
        people = [each for each in everyone if each.pk in answered]
        self.codes = pseudonyms(people, keep_codes=choices.keep_codes)
        self.codes_by_id = {each.pk: self.codes[each.code] for each in people}
        self._scrub = scrubber(everyone, self.codes, withhold=choices.withhold_reasons)
        unstated = WITHHELD if choices.withhold_reasons else ""
        self._reasons = {x.code: self.scrub(x.exclusion_reason) or unstated for x in everyone if x.excluded}
        self.records = [
            records.AnnotatorRecord.model_validate(
                vars(each)
                | {"id": self.codes[each.code], "exclusion_reason": self._reasons.get(each.code, "")}
            )
            for each in people
        ]

    def scrub(self, text: str) -> str:
        return text and self._scrub(text)

    def public(self, row: AnswerRow) -> AnswerRow:
        return row._replace(
            annotator=self.codes[row.annotator],
            exclusion_reason=self._reasons.get(row.annotator, ""),
            reason=self.scrub(row.reason),
            marks=row.marks and row.marks._replace(missing=self.scrub(row.marks.missing)),
        )


@one_moment()
def write_snapshot(study_id: int, choices: Choices, bundle: ZipFile) -> Snapshot:
    """Write `data/` and the CSV files. Only a report's rows are kept in memory."""
    lift_time_limits()
    study, taken_at = Study.objects.get(pk=study_id), timezone.now()
    people, tally = _People(study, choices), Tally()
    files = _image_files(study) if choices.images else {}
    for name, table in _tables(study, people, files).items():
        write_pieces(bundle, records.table_path(name), _json_lines(name, table, tally))

    rows = None if choices.no_reports else AnswerTable.of(map(people.public, streamed_answers(study)))

    def answer_cells() -> Iterator[tuple[object, ...]]:
        for row in map(people.public, streamed_answers(study)) if rows is None else rows:
            tally.add_answer(row)
            yield row.cells()

    _write_csv(bundle, "items", export_items(study))
    _write_csv(bundle, "questions", export_questions(study))
    # An imported answer's other columns stay behind: they are where worker ids and addresses live.
    _write_csv(bundle, "answers", Export(COLUMNS, answer_cells()))
    if tally.has_spans:
        marked = map(people.public, streamed_answers(study, SPANS))
        _write_csv(bundle, "spans", Export(spans.COLUMNS, chain.from_iterable(map(spans.SpanRows(), marked))))
    settings = privacy.public_settings(study.plan)
    return Snapshot(
        study=Study(slug=study.slug, title=study.title, state=study.state, settings=settings),
        taken_at=taken_at,
        choices=choices,
        tally=tally,
        annotators=people.records,
        rows=rows,
        files=files,
        renumbered=any(old != new for old, new in people.codes.items()),
    )


def _write_csv(bundle: ZipFile, name: str, export: Export) -> None:
    write_pieces(bundle, f"{name}.csv", map(str.encode, lines(export, "csv")))


def _json_lines(name: str, table: Iterable[records.Record], tally: Tally) -> Iterator[bytes]:
    path = records.table_path(name)
    for row, record in enumerate(table, 1):
        line = record.model_dump_json().encode() + b"\n"
        limits.check_json(line, f"{path}, row {row}")
        tally.add_record(name, record)
        yield line
    limits.check_rows(tally.rows)


def _image_files(study: Study) -> dict[str, tuple[str, str]]:
    names: dict[str, str] = {}
    for digest, name in (
        Image.objects.of(study).exclude(digest="").order_by("pk").values_list("digest", "name")
    ):
        names.setdefault(digest, name)
    return {f"images/{number:06}.jpg": each for number, each in enumerate(names.items(), 1)}


def _tables(
    study: Study, people: _People, files: dict[str, tuple[str, str]]
) -> dict[str, Iterable[records.Record]]:
    paths = {digest: path for path, (digest, _) in files.items()}
    images = Image.objects.of(study).order_by("pk").values_list("name", "digest", "url")
    references = Reference.objects.of(study).order_by("pk").values_list("image__name", "text")
    question_ids = array(
        "q", Question.objects.of(study).order_by("pk").values_list("pk", flat=True).iterator()
    )

    def named(row: Any) -> dict[str, Any]:
        number = bisect_right(question_ids, row["question_id"])
        return row | {"question": number, "annotator": people.codes_by_id[row["annotator_id"]]}

    return {
        "images": (
            records.ImageRecord(name=name, file=paths.get(digest, ""), url=url)
            for name, digest, url in images.iterator()
        ),
        "references": (
            records.ReferenceRecord(image=name, text=text) for name, text in references.iterator()
        ),
        "items": _items(study),
        "annotators": people.records,
        "questions": _questions(study),
        "tickets": _tickets(study, named),
        "answers": _answers(study, named, people.scrub),
    }


def _own_fields(record: type[records.Record], *others: str) -> list[str]:
    return [name for name in record.model_fields if name not in others]


def _items(study: Study) -> Iterator[records.ItemRecord]:
    for row in (
        Item.objects.of(study).order_by("pk").annotate(image_name=F("image__name")).values().iterator()
    ):
        yield records.ItemRecord.model_validate(row | {"id": row["code"], "image": row["image_name"]})


def _questions(study: Study) -> Iterator[records.QuestionRecord]:
    fields = _own_fields(records.QuestionRecord, "id", "item_a", "item_b", "designed")
    joined = {"a": F("item_a__code"), "b": F("item_b__code"), "designed": F("batch__designed")}
    rows = Question.objects.of(study).order_by("pk").values(*fields, **joined)
    for number, row in enumerate(rows.iterator(), 1):
        yield records.QuestionRecord.model_validate(
            row | {"id": number, "item_a": row["a"], "item_b": row["b"], "designed": bool(row["designed"])}
        )


def _tickets(study: Study, named: Callable[[Any], dict[str, Any]]) -> Iterator[records.TicketRecord]:
    """Read the tickets on which the latest revisions were given."""
    used = Ticket.objects.filter(pk__in=counted_answers(study, Purpose.RECORD).values("ticket")).order_by(
        "pk"
    )
    fields = _own_fields(records.TicketRecord, "question", "annotator", "left_item")
    for row in used.values("question_id", "annotator_id", *fields, left=F("left_item__code")).iterator():
        yield records.TicketRecord.model_validate(named(row) | {"left_item": row["left"]})


def _answers(
    study: Study, named: Callable[[Any], dict[str, Any]], scrub: Callable[[str], str]
) -> Iterator[records.AnswerRecord]:
    """Read the latest revisions in the order stored."""
    answers = counted_answers(study, Purpose.RECORD).order_by("pk")
    fields = _own_fields(records.AnswerRecord, "question", "annotator")
    for row in answers.values("question_id", "annotator_id", *fields).iterator():
        marks = row["marks"] and row["marks"] | {"missing": scrub(row["marks"]["missing"])}
        yield records.AnswerRecord.model_validate(
            named(row) | {"reason": scrub(row["reason"]), "marks": marks}
        )
