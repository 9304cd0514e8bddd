import numpy as np
import pytest

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.features import Features
from learning.core.ranker import fit_ranker
from learning.core.selection import Pool, select_questions
from tests.learning import worlds

NONE = Questions.of([])


def select(images, tasks, count, answers=None, **pool):
    answers = answers or Answers.of([])
    fit = fit_ranker(Features.none(len(images)), answers)
    details = {"pending": NONE, "barred": NONE, "asked": answers.questions, **pool}
    pool = Pool(np.array(images), dict.fromkeys(tasks, 1.0), **details)
    return select_questions(fit, pool, count, np.random.default_rng(0))


@pytest.mark.parametrize("task", [RATING, CROSS_PAIR, SAME_IMAGE])
def test_a_batch_fits_its_task_and_uses_no_item_twice(task):
    images = np.r_[np.arange(90) // 3, -1, -1]
    chosen = select(images, [task], 20)
    used = np.r_[chosen.first, chosen.second[chosen.second >= 0]]
    assert len(chosen) == 20
    assert len(set(used)) == len(used) == (20 if task == RATING else 40)
    assert (images[used] >= 0).all()
    assert task == RATING or ((images[chosen.first] == images[chosen.second]) == (task == SAME_IMAGE)).all()


def test_items_that_nobody_has_judged_come_first():
    rng = np.random.default_rng(1)
    answers = worlds.answer(worlds.random_pairs(30, 600, rng), rng.normal(size=30), rng)
    assert set(select(range(35), [RATING], 5, answers).first) == set(range(30, 35))


def test_questions_already_dealt_count_as_asked():
    pending = Questions.of([(CROSS_PAIR, item, item + 1) for item in range(0, 10, 2)])
    assert set(select(range(15), [RATING], 5, pending=pending).first) == set(range(10, 15))


def test_audit_pairs_are_never_chosen():
    barred = Questions.of([(SAME_IMAGE, 1, 0), (SAME_IMAGE, 0, 2)])
    chosen = select([0, 0, 0], [SAME_IMAGE], 10, barred=barred)
    assert [{*pair} for pair in zip(chosen.first, chosen.second, strict=True)] == [{1, 2}]


def test_a_study_with_no_possible_question_gets_none():
    assert len(select([0, 1], [SAME_IMAGE], 5)) == len(select([0, 0], [CROSS_PAIR], 5)) == 0
