import numpy as np
import pytest
import torch
from scipy.cluster.hierarchy import DisjointSet

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.features import Features, Group
from learning.core.information import Aim
from learning.core.ranker import fit_ranker
from learning.core.selection import Pool, select_questions
from tests.learning import worlds


def select(images, tasks, count, answers=None, spare=0, features=None, **pool):
    answers = answers or Answers.of([])
    fit = fit_ranker(features or Features.none(len(images)), answers)
    seconds = tasks if isinstance(tasks, dict) else dict.fromkeys(tasks, 1.0)
    pool = Pool(np.array(images), seconds, asked=answers.questions, **pool)
    return select_questions(fit, pool, count, np.random.default_rng(0), spare=spare)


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


@pytest.mark.parametrize(("quick", "slow"), [(RATING, CROSS_PAIR), (CROSS_PAIR, RATING)])
def test_the_task_that_teaches_most_a_second_is_chosen_and_the_other_kept_in_stock(quick, slow):
    chosen = select(range(100), {quick: 2.0, slow: 10.0}, 20, spare=3)
    assert chosen.task.tolist() == [quick] * 20 + [slow] * 3


def test_islands_are_joined_even_when_other_questions_would_teach_more():
    # Six pairs are well known within themselves, and 200 items are not known at all.
    answers = Answers.of(
        [(CROSS_PAIR, 2 * pair, 2 * pair + 1, 0, who) for pair in range(6) for who in range(9)]
    )
    chosen, parts = select(range(212), [CROSS_PAIR], 40, answers), DisjointSet(range(212))
    for questions in (answers.questions, chosen):
        for pair in zip(questions.first, questions.second, strict=True):
            parts.merge(*pair)
    assert len({parts[item] for item in range(12)}) <= 2


def test_aiming_for_the_best_few_asks_about_the_top():
    rng = np.random.default_rng(0)
    truth = np.linspace(-4, 4, 100)
    answers = worlds.answer(worlds.random_pairs(100, 500, rng), truth, rng)
    best, everything = (
        select(range(100), [CROSS_PAIR], 8, answers, aim=Aim(kind, 5)) for kind in ("best", "rank")
    )
    assert np.median(best.first) > 80 > np.median(everything.first)


def test_aiming_for_a_scorer_asks_what_teaches_the_weights():
    matrix = torch.zeros(40, 4)
    matrix[range(4), range(4)] = 1
    features = Features(matrix, [Group("item", 4, spread=1.0)])
    assert set(select(range(40), [RATING], 4, features=features, aim=Aim("scorer")).first) == {0, 1, 2, 3}


def test_the_first_round_asks_where_the_order_is_in_doubt_and_not_at_the_extremes():
    match = torch.special.ndtri(torch.linspace(0.005, 0.995, 200))[:, None]
    features = Features(match, [Group("match", 1, spread=1.0, mean=1.5)])
    chosen = select(range(200), [RATING], 20, features=features)
    assert ((chosen.first > 20) & (chosen.first < 180)).all()
