"""Store the questions that a leaderboard study asks next. They are dealt in the order of their ids."""

from dataclasses import replace

import numpy as np
from django.db.models import F

from annotation.answering.sql import Sql
from annotation.importing import bulk
from annotation.leaderboard.aims import Aim
from annotation.leaderboard.draws import NewQuestion, Queue, draw_images
from annotation.leaderboard.reading import StoredDraws, read_draws
from annotation.models import Pairing, Question, Study
from annotation.task_types import question_key
from annotation.vocabulary import AUDIT, MOST_SYSTEMS, RANDOM, REUSED, SAME_IMAGE

_DRAWN = (RANDOM, AUDIT, REUSED)
#: A refill reads the whole study, so it adds this share of it, and its cost for each question stays the same.
_REFILL_SHARE, _LEAST_REFILL = 0.01, 12
_MOST_PAIRS_KEPT, _AT_ONCE = 2000, 500
_DROP = """DELETE FROM annotation_question WHERE id IN ({})
    AND NOT EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = annotation_question.id)
    AND NOT EXISTS (SELECT 1 FROM annotation_answer a WHERE a.question_id = annotation_question.id) RETURNING id"""


def replace_queue(
    study: Study, read: StoredDraws, allowed: np.ndarray, queue: Queue, *, stopped: bool
) -> int:
    """Withdraw the questions not yet dealt, and note which pairs are `allowed` to meet. Returns how many it queued."""
    pairs = np.random.default_rng(study.plan.seed).permutation(np.flatnonzero(allowed))[:_MOST_PAIRS_KEPT]
    pairing = {"items_revision": study.items_revision, "stopped": stopped, "pairs": pairs.tolist()}
    sql = Sql()
    with sql.transaction():
        sql.lock(study.pk)
        Pairing.objects.update_or_create(study=study, defaults=pairing)
        if _has_drawn_since(study, read):
            return 0
        _close_places(read, allowed)
        dealt_meanwhile = _withdraw(sql, read)
        return _store(study, read, _less_bought(read, queue, dealt_meanwhile))


def refill_queue(study_id: int) -> bool:
    """Draw questions for random pairs, for an annotator who has found none. Returns whether there were any.

    The study must be locked. The pairs are those that the last round allowed, or else all that the aim may need.
    """
    study, rng = Study.objects.get(pk=study_id), np.random.default_rng()
    while True:
        read = read_draws(study)
        if not 1 < len(read.stored.captions.systems) <= MOST_SYSTEMS:
            return False
        _mark_reached(read)
        # What is still queued stays, for people who have not met it.
        taken = np.maximum(read.draws.taken, read.rows["wanted"])
        draws = replace(read.draws, reached=np.ones(len(taken), dtype=bool), taken=taken)
        allowed = _last_allowed(study, read) & (draws.answers_left(study.plan.answers_per_question) > 0)
        if not allowed.any():
            return False
        count = max(round(_REFILL_SHARE * len(taken)), _LEAST_REFILL)
        queue = draw_images(draws, np.resize(rng.permutation(np.flatnonzero(allowed)), count), study.plan)
        added = _store(study, replace(read, draws=draws), queue)
        if queue.buys_anything or not added:
            return queue.buys_anything


def _last_allowed(study: Study, read: StoredDraws) -> np.ndarray:
    captions = read.stored.captions
    if pairing := Pairing.objects.filter(study=study, items_revision=study.items_revision).first():
        return np.isin(np.arange(captions.pairs.shape[1]), pairing.pairs)
    aim = Aim.of(study.plan, captions.systems)
    # Until a round has found a leader, any pair may bear on which is best.
    return (Aim() if aim.name == "best" else aim).needed(np.zeros(len(captions.systems)))


def _has_drawn_since(study: Study, read: StoredDraws) -> bool:
    """Say whether a refill or another round has added questions since these were read."""
    later = Question.objects.filter(study=study, pk__gt=read.rows["pk"].max(initial=0))
    return later.filter(origin__in=_DRAWN, batch=None).exists()


def _close_places(read: StoredDraws, allowed: np.ndarray) -> None:
    """Close the free places of pairs that may not meet, and the further answers that the last round asked for."""
    draws, rows = read.draws, read.rows
    asked_again = ~draws.audit & (rows["taken"] > 0)
    unwanted = draws.paid & draws.reached & (asked_again | ~allowed[draws.pair])
    for some in _in_parts(rows["pk"][unwanted & (rows["taken"] < rows["wanted"])]):
        Question.objects.filter(pk__in=some).update(wanted=F("taken"))


def _withdraw(sql: Sql, read: StoredDraws) -> np.ndarray:
    """Delete the questions that dealing had not reached. Returns those that it has dealt since they were read."""
    draws, pks = read.draws, read.rows["pk"]
    _mark_reached(read)
    queued = draws.paid & ~draws.reached
    dealt = queued & ~np.isin(pks, _drop(sql, pks[queued]))
    _drop(sql, pks[draws.reused & ~draws.reached & (pks > pks[dealt].max(initial=0))])
    return dealt


def _drop(sql: Sql, pks: np.ndarray) -> list[int]:
    return [
        pk
        for some in _in_parts(pks)
        for (pk,) in sql.rows(_DROP.format(", ".join(["%s"] * len(some))), *some)
    ]


def _mark_reached(read: StoredDraws) -> None:
    """Note the reused questions that dealing has passed, as a later queue would hide that."""
    passed = read.draws.reused & read.draws.reached & read.drawn_here & (read.rows["taken"] == 0)
    for some in _in_parts(read.rows["pk"][passed]):
        Question.objects.filter(pk__in=some).update(taken=1)


def _less_bought(read: StoredDraws, queue: Queue, bought: np.ndarray) -> Queue:
    """Turn the new questions on the same two captions as a `bought` one into reused ones."""
    texts = {*read.draws.text_pair[bought].tolist()}

    def checked(question: NewQuestion) -> NewQuestion:
        is_bought = read.stored.captions.text_pair(np.array(question[:2])) in texts
        return question._replace(reused=True, audit=False) if is_bought else question

    return replace(queue, new=[*map(checked, queue.new)]) if texts else queue


def _store(study: Study, read: StoredDraws, queue: Queue) -> int:
    """Store the queue, but for questions that the study has already. Returns how many new ones that was."""
    again = np.array(queue.again, dtype=int)
    for taken in np.unique(read.draws.taken[again]).tolist():
        for some in _in_parts(read.rows["pk"][again[read.draws.taken[again] == taken]]):
            Question.objects.filter(pk__in=some).update(wanted=taken + 1)
    rows = {}
    for each in queue.new:
        first, second = read.stored.pks[[each.first, each.second]].tolist()
        key = question_key(SAME_IMAGE, first, second)
        rows[key] = (key, first, second, *_origin_and_wanted(study, each))
    known = Question.objects.filter(study=study, key__in=[*rows], origin__in=_DRAWN, repeat=0)
    for key in known.values_list("key", flat=True):
        rows.pop(key, None)
    if rows:
        columns = ("key", "item_a", "item_b", "origin", "wanted")
        bulk.insert(Question, columns, [*rows.values()], study=study, task=SAME_IMAGE)
    return len(rows)


def _origin_and_wanted(study: Study, question: NewQuestion) -> tuple[str, int]:
    if question.reused:
        return REUSED, 0
    return (AUDIT, study.plan.audit_answers) if question.audit else (RANDOM, 1)


def _in_parts(pks: np.ndarray) -> list[list[int]]:
    return [pks[start : start + _AT_ONCE].tolist() for start in range(0, len(pks), _AT_ONCE)]
