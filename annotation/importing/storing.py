"""Work out which of a file's answers a study lacks, and write them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from annotation import vocabulary as words
from annotation.files.answers import AnswerPart, Entries, as_columns
from annotation.files.disk_list import DiskList, packed, unpacked
from annotation.files.facts import Columns
from annotation.importing import bulk
from annotation.importing.answer_index import AnswerIndex, answer_index, spans_key
from annotation.importing.batches import Writer
from annotation.importing.repeats import Numbers, Repeats
from annotation.models import Annotator, Answer, Item, Question, Study
from annotation.task_types import question_key

_QUESTION = ("task", "item_a", "item_b", "origin", "key", "repeat")
#: An answer's fields that are stored as the file has them.
_AS_GIVEN = ("criterion", "seconds", "hidden_seconds", "late", "reason", "reason_seconds")
#: An answer's fields that are often the same throughout a file.
_OFTEN_SHARED = (*_AS_GIVEN, "answered_at", "extra", "marks")
_JSON = ("extra", "marks")


def add_annotators(writer: Writer, entries: Entries) -> dict[str, Annotator]:
    """Add the annotators whom the study does not have, and return all that these rows name."""
    known = {each.code: each for each in Annotator.objects.of(writer.study)}
    annotators: dict[str, Annotator] = {}
    for row, answer in entries:
        if answer.annotator not in annotators:
            annotators[answer.annotator] = known.get(answer.annotator) or Annotator(
                study=writer.study,
                batch=writer.batch,
                code=answer.annotator,
                kind=answer.annotator_kind,
                excluded=answer.excluded,
                exclusion_reason=answer.exclusion_reason,
            )
        if (kind := annotators[answer.annotator].kind) != answer.annotator_kind:
            raise row.error(f"the study has the annotator {answer.annotator!r} already, of kind {kind}.")
        if answer.excluded and not annotators[answer.annotator].excluded:
            raise row.error(
                f"{answer.annotator!r} is excluded here but not in the study. Exclude them there first."
            )
    writer.create([each for each in annotators.values() if each.pk is None])
    return annotators


def store_answers(
    writer: Writer, entries: Entries, items: Mapping[str, Item], annotators: Mapping[str, Annotator]
) -> int:
    """Do as `store_parts` does, for answers that come one by one."""
    batches = (zip(*some, strict=True) for some in writer.in_parts(entries))
    parts = (AnswerPart(as_columns(answers), rows.__getitem__) for rows, answers in batches)
    return store_parts(writer, parts, items, annotators)


def store_parts(
    writer: Writer,
    parts: Iterable[AnswerPart],
    items: Mapping[str, Item],
    annotators: Mapping[str, Annotator],
) -> int:
    """Write the answers that the study lacks, and return how many. None is written until all are checked.

    A part may have the column `extra`, with each answer's other columns as JSON.
    """
    if not annotators:
        return 0
    item_ids = {code: item.pk for code, item in items.items()} | {"": 0}
    annotator_ids = {code: annotator.pk for code, annotator in annotators.items()}
    new = _NewAnswers()
    with answer_index(writer, annotators.values(), items.values()) as index:
        for part in writer.kept_alive(parts):
            columns = _as_stored(writer.study, part, item_ids, annotator_ids)
            new.add(_without_twins(writer, index, part, columns))
        if not new.count:
            return 0
        questions = _write_questions(writer, index, new)
    writer.answers += new.count
    writer.stamp = Study.objects.values_list("revision", flat=True).get(pk=writer.study.pk) + new.count
    _write_answers(writer, new, questions)
    return new.count


class _NewAnswers:
    """The answers that are to be written. They wait on disk."""

    def __init__(self) -> None:
        self.count = 0
        self.repeats = Repeats()
        self.questions, self.answers = DiskList(), DiskList()
        #: The fields that have one value in all answers so far.
        self.shared: dict[str, Any] = {}

    def add(self, columns: Columns) -> None:
        if not (count := len(columns["task"])):
            return
        self.repeats.add(columns)
        self.questions.add([columns[name] for name in ("task", "item_a", "item_b", "origin")])
        kept = {name: packed(columns[name]) for name in (*_OFTEN_SHARED, "annotator", "value", "a_was_left")}
        self.answers.add((count, kept))
        alike = {name: kept[name][0] for name in _OFTEN_SHARED if len(kept[name]) == 1}
        self.shared = dict(self.shared.items() & alike.items()) if self.count else alike
        self.count += count


def _as_stored(
    study: Study, part: AnswerPart, item_ids: Mapping[str, int], annotator_ids: Mapping[str, int]
) -> Columns:
    """Turn a part's columns into the database's values. A missing `item_b` is 0."""
    given = part.columns
    sides = zip(given["left_item"], given["item_a"], strict=True)
    return {
        **{name: given[name] for name in (*_AS_GIVEN, "task", "origin")},
        **{name: [*map(item_ids.__getitem__, given[name])] for name in ("item_a", "item_b")},
        "annotator": [*map(annotator_ids.__getitem__, given["annotator"])],
        "value": _values(study, part),
        "a_was_left": [left == first if left else None for left, first in sides],
        "answered_at": bulk.stored_moments(given["answered_at"]),
        "extra": given.get("extra") or ["[]"] * len(given["task"]),
        "marks": [marks and json.dumps(marks.stored()) for marks in given["marks"]],
    }


def _values(study: Study, part: AnswerPart) -> list[float]:
    """Give the values to store. Refuses a rating that does not fit the study's scale."""
    answers = part.columns["answer"]
    cases = [
        *zip(*(part.columns[name] for name in ("answer", "task", "scale_min", "scale_max")), strict=True)
    ]
    low, high = study.plan.scale
    for case in dict.fromkeys(cases):
        answer, task, own_low, own_high = case
        if isinstance(answer, str) or task == words.SPANS:
            continue
        if own_low not in (None, low) or own_high not in (None, high):
            cause = f"its scale is {own_low}-{own_high}, but the study's is {low}-{high}."
            raise part.row(cases.index(case)).error(cause)
        if not low <= answer <= high:
            cause = f"the rating {answer:g} is outside the study's scale, {low}-{high}."
            raise part.row(cases.index(case)).error(cause)
    return [words.OUTCOME_VALUES[answer] if isinstance(answer, str) else answer for answer in answers]


def _without_twins(writer: Writer, index: AnswerIndex, part: AnswerPart, columns: Columns) -> Columns:
    """Leave out the answers that the study has, and add the column `earlier` that `Repeats` needs.

    A person may have answered one question several times. Each stored answer accounts for one row, unless
    both say when they were given and the times differ.
    """
    people = columns["annotator"]
    is_new, earlier = [True] * len(people), [0] * len(people)
    for at in compress(range(len(people)), map(index.annotators.__contains__, people)):
        first, value, marks = columns["item_a"][at], columns["value"][at], part.columns["marks"][at]
        key = question_key(columns["task"][at], first, columns["item_b"][at] or None)
        slot = (people[at], key, columns["criterion"][at])
        if not (twin := index.take_twin(slot, part.columns["answered_at"][at])):
            earlier[at] = index.count(slot)
            continue
        stored_pk, stored_first, stored_value, stored_spans = twin
        other_spans = stored_spans != spans_key(marks and marks.stored())
        if other_spans or stored_value != (value if stored_first == first else -value):
            who = part.columns["annotator"][at]
            raise part.row(at).error(f"the study has another answer from {who!r} to this question already.")
        writer.overlaps.add(Answer, stored_pk)
        is_new[at] = False
    columns = columns | {"earlier": earlier}
    return columns if all(is_new) else {name: [*compress(each, is_new)] for name, each in columns.items()}


@dataclass
class _Questions:
    """For each new answer, its question's id, and whether that has its items the other way round."""

    ids: Numbers
    is_reversed: Numbers


def _write_questions(writer: Writer, index: AnswerIndex, new: _NewAnswers) -> _Questions:
    """Write the questions that the study lacks, in the order of their first answers."""
    repeats, firsts = new.repeats.close()
    is_first = firsts == np.arange(new.count, dtype=np.int32)
    # `ids` and `stored_is_reversed` are filled in for the first answer to each question.
    ids = np.zeros(new.count, np.int64)
    descends, stored_is_reversed = np.zeros(new.count, bool), np.zeros(new.count, bool)

    def missing() -> Iterator[list[tuple[Any, ...]]]:
        end = 0
        for tasks, items_a, items_b, origins in writer.kept_alive(new.questions):
            start, end = end, end + len(tasks)
            descends[start:end] = np.greater(items_a, items_b)
            asked = zip(tasks, items_a, items_b, origins, repeats[start:end].tolist(), strict=True)
            rows = [
                (task, first, second or None, origin, question_key(task, first, second or None), repeat)
                for task, first, second, origin, repeat in compress(asked, is_first[start:end].tolist())
            ]
            if index.has_questions:
                places = start + np.flatnonzero(is_first[start:end])
                for at, (_, first, _, origin, key, repeat) in zip(places.tolist(), rows, strict=True):
                    if stored := index.question(key, origin, repeat):
                        ids[at], stored_is_reversed[at] = stored[0], stored[1] != first
                rows = [*compress(rows, (ids[places] == 0).tolist())]
            yield rows

    made = writer.insert(Question, _QUESTION, chain.from_iterable(missing()), wanted=0)
    ids[is_first & (ids == 0)] = made
    return _Questions(ids[firsts], descends ^ (descends ^ stored_is_reversed)[firsts])


def _write_answers(writer: Writer, new: _NewAnswers, questions: _Questions) -> None:
    # The ORM prepares shared values, so it must be given times and JSON as objects.
    shared = {name: value for name, value in new.shared.items() if name != "answered_at" or value is None}
    shared |= {name: json.loads(shared[name]) for name in _JSON if shared.get(name)}
    names = ["annotator", "value", "a_was_left", *(name for name in _OFTEN_SHARED if name not in shared)]

    def parts() -> Iterator[Iterable[Sequence[Any]]]:
        end = 0
        for count, kept in new.answers:
            start, end = end, end + count
            columns = {name: unpacked(kept[name], count) for name in names}
            values, sides = columns["value"], columns["a_was_left"]
            for at in np.flatnonzero(questions.is_reversed[start:end]).tolist():
                values[at] = -values[at]
                sides[at] = None if sides[at] is None else not sides[at]
            yield zip(questions.ids[start:end].tolist(), *columns.values(), strict=True)

    rows = chain.from_iterable(parts())
    writer.insert(Answer, ["question", *names], rows, study_revision=writer.stamp, **shared)
