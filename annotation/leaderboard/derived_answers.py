"""Keep a leaderboard study's stored derived answers equal to what its people's answers give.

They are stored so that an export holds all that the verdicts rest on. They can always be derived again, and
so, unlike a person's answers, they are removed when they no longer apply.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Count, F, IntegerField, Max, Q
from django.db.models.functions import Cast

from annotation.answering.sql import Sql
from annotation.importing import bulk
from annotation.leaderboard.columns import first_true, read_columns
from annotation.leaderboard.deriving import Derived, Given, derive
from annotation.leaderboard.reading import DERIVED_HERE, StoredDraws, read_answers, read_captions, read_draws
from annotation.models import Annotator, Answer, Decision, Question, Study
from annotation.plan.presets import LEADERBOARD
from annotation.task_types import question_key
from annotation.vocabulary import AUTOMATIC, DERIVED, IDENTICAL, MOST_SYSTEMS, REUSED, SAME_IMAGE, TIE

_AT_ONCE = 2000


class _Row(NamedTuple):
    #: Its place in `DERIVED`.
    origin: int
    item_a: int
    item_b: int
    annotator: int
    #: Its place among the plan's.
    criterion: int
    value: int


@dataclass(frozen=True)
class StudyAnswers:
    questions: StoredDraws
    given: Given
    derived: Derived
    #: Whether these are all the answers that the study's report uses.
    are_all: bool


def update_derived_answers(study: Study) -> None:
    """Bring the derived answers up to date, and `study` too. Other presets have none."""
    if study.plan.preset != LEADERBOARD:
        return
    study.refresh_from_db()
    if 1 < len(read_captions(study).captions.systems) <= MOST_SYSTEMS:
        current_answers(study)


def current_answers(study: Study) -> StudyAnswers:
    """Read the answers as of the study's revision, and store those derived from them.

    Storing raises the revision. `study` follows, unless other answers have come meanwhile.
    """
    questions = read_draws(study)
    given, are_all = read_answers(study, questions)
    derived = derive(questions.draws, given.question, given.annotator)
    wanted, stored = _wanted(study, questions, given, derived), _stored(study)
    if wanted != stored.keys():
        if _is_as_published(study):
            return StudyAnswers(questions, given, derived, are_all=False)
        new = [*map(_Row._make, sorted(wanted - stored.keys()))]
        _store(study, new, [stored[row] for row in stored.keys() - wanted])
    return StudyAnswers(questions, given, derived, are_all)


def _is_as_published(study: Study) -> bool:
    """Say whether the study came from a bundle and the same answers still count. It keeps its derived ones."""
    from_a_bundle = study.questions.filter(origin__in=DERIVED, repeat=0, batch__isnull=False)
    if not from_a_bundle.exists() or study.answers.filter(question__batch=None).exists():
        return False
    if not study.askable:
        # The bundle came without its images, and so nothing could be derived again.
        return True
    # A bundle's answers are numbered from 1, so an erasure leaves a gap.
    answers = study.answers.aggregate(count=Count("pk"), last=Max("study_revision", default=0))
    has_exclusions = Decision.objects.filter(annotator__study=study).exists()
    return answers["count"] >= answers["last"] and not has_exclusions


def _stored(study: Study) -> dict[tuple[int, ...], int]:
    """Map the fields of each stored `_Row` to the answer's id."""
    columns = read_columns(
        Answer.objects.filter(DERIVED_HERE, question__study=study),
        pk=F("pk"),
        origin=first_true(*(Q(question__origin=origin) for origin in DERIVED)),
        item_a=F("question__item_a"),
        item_b=F("question__item_b"),
        annotator=F("annotator"),
        criterion=first_true(*(Q(criterion=name) for name in study.plan.criterion_names)),
        value=Cast("value", IntegerField()),
    )
    return dict(zip(columns[[*_Row._fields]].tolist(), columns["pk"].tolist(), strict=True))


def _wanted(study: Study, questions: StoredDraws, given: Given, derived: Derived) -> set[tuple[int, ...]]:
    """List the fields of each `_Row` that should be stored."""
    pks, rows = questions.stored.pks, set[tuple[int, ...]]()
    automatic = np.array(_automatic_annotators(study, derived.tie_copy.max(initial=-1) + 1), dtype=int)
    ties = (*np.sort(pks[derived.tied_items], axis=0), automatic[derived.tie_copy])
    reused = (*pks[questions.draws.items[:, derived.question]], given.annotator[derived.source])
    for criterion, outcomes in enumerate(given.outcomes):
        for origin, columns, values in (
            (IDENTICAL, ties, TIE),
            (REUSED, reused, derived.sign * outcomes[derived.source]),
        ):
            table = np.array(np.broadcast_arrays(DERIVED.index(origin), *columns, criterion, values))
            rows.update(zip(*table[:, ~np.isnan(table[-1])].astype(int).tolist(), strict=True))
    return rows


def _automatic_annotators(study: Study, count: int) -> list[int]:
    """Find or make an annotator for each tie that one pair of captions may have."""
    found = (
        Annotator.objects.get_or_create(study=study, code=f"tie-{number}", defaults={"kind": AUTOMATIC})[0]
        for number in itertools.count(1)
    )
    return [*itertools.islice((each.pk for each in found if each.kind == AUTOMATIC), count)]


def _store(study: Study, new: list[_Row], obsolete: list[int]) -> None:
    sql = Sql()
    with sql.transaction():
        sql.lock(study.pk)
        revision = sql.value("SELECT revision FROM annotation_study WHERE id = %s", study.pk)
        for start in range(0, len(obsolete), _AT_ONCE):
            Answer.objects.filter(pk__in=obsolete[start : start + _AT_ONCE]).delete()
        for start in range(0, len(new), _AT_ONCE):
            _add(study, new[start : start + _AT_ONCE], revision + 1)
        Study.objects.filter(pk=study.pk).update(revision=revision + 1)
    if study.revision == revision:
        study.revision += 1


def _add(study: Study, rows: list[_Row], revision: int) -> None:
    """Add the rows, but for those that another process has added, or whose person has been erased meanwhile."""
    keys = [question_key(SAME_IMAGE, row.item_a, row.item_b) for row in rows]
    known = Question.objects.filter(study=study, key__in=keys, origin__in=DERIVED, repeat=0)
    questions = {(origin, key): pk for pk, origin, key in known.values_list("pk", "origin", "key")}
    lacking = {
        key: (key, row.item_a, row.item_b)
        for key, row in zip(keys, rows, strict=True)
        if DERIVED[row.origin] == IDENTICAL and (IDENTICAL, key) not in questions
    }
    if lacking:
        shared = {"study": study, "task": SAME_IMAGE, "origin": IDENTICAL, "wanted": 0}
        pks = bulk.insert(Question, ("key", "item_a", "item_b"), [*lacking.values()], **shared)
        questions |= {(IDENTICAL, key): pk for key, pk in zip(lacking, pks, strict=True)}
    people = {*Annotator.objects.filter(pk__in={row.annotator for row in rows}).values_list("pk", flat=True)}
    columns, names = ("question", "annotator", "criterion"), study.plan.criterion_names
    present = {*Answer.objects.filter(question__in=[*questions.values()]).values_list(*columns)}
    answers = [
        (question, row.annotator, names[row.criterion], row.value)
        for key, row in zip(keys, rows, strict=True)
        if (question := questions.get((DERIVED[row.origin], key))) and row.annotator in people
        if (question, row.annotator, names[row.criterion]) not in present
    ]
    if answers:
        bulk.insert(Answer, (*columns, "value"), answers, study=study, study_revision=revision)
