"""What a budget of answers buys. `active` and `random` run the ranker and the selection that studies use."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.information import Aim
from learning.core.ranker import Fit, fit_ranker
from learning.core.selection import Pool, select_questions
from learning.core.worlds import World

MOST_ROUNDS, CHECKPOINTS = 50, 25
#: The baseline's Gaussian prior, without which an item that never lost would have no finite score.
BRADLEY_TERRY_VARIANCE = 4.0


@dataclass(frozen=True)
class Design:
    budget: int
    #: The tasks allowed, each with the seconds that one answer takes.
    seconds: Mapping[int, float]
    #: These answers are paid for, and teach the ranker nothing.
    audit_share: float = 0.1
    aim: Aim = field(default_factory=Aim)
    #: Questions between refits. A large budget gets longer rounds.
    round_size: int = 25

    @property
    def trained_on(self) -> int:
        return max(round(self.budget * (1 - self.audit_share)), 1)

    def paid_for(self, trained_on: int) -> float:
        return trained_on * self.budget / self.trained_on


#: The answers paid for so far, and the scores that they give.
Steps = Iterator[tuple[float, np.ndarray]]
Method = Callable[[World, Design, np.random.Generator], Steps]
Choose = Callable[[Fit, Pool, int, np.random.Generator], Questions]


def fit_in(world: World, answers: Answers) -> Fit:
    return fit_ranker(world.features, answers, scale=world.scale, ties=world.ties)


def rounds(
    world: World, design: Design, rng: np.random.Generator, choose: Choose = select_questions
) -> Iterator[tuple[Answers, Fit]]:
    size, answers = max(design.round_size, -(-design.trained_on // MOST_ROUNDS)), Answers.of([])
    while True:
        fit = fit_in(world, answers)
        yield answers, fit
        if (left := design.trained_on - len(answers)) <= 0:
            return
        pool = Pool(world.images, design.seconds, design.aim, asked=answers.questions)
        if not len(chosen := choose(fit, pool, min(size, left), rng)):
            return
        answers = Answers.join(answers, world.answer(chosen, rng))


def active(world: World, design: Design, rng: np.random.Generator) -> Steps:
    return ((design.paid_for(len(answers)), fit.scores) for answers, fit in rounds(world, design, rng))


def random(world: World, design: Design, rng: np.random.Generator) -> Steps:
    answers = world.answer(random_questions([*design.seconds], world.images, design.trained_on, rng), rng)
    for count in _checkpoints(answers):
        yield design.paid_for(count), fit_in(world, answers[:count]).scores


def random_bradley_terry(world: World, design: Design, rng: np.random.Generator) -> Steps:
    """Fit Bradley–Terry to random pairs, a tie as half a win each, with no encoder and no audit."""
    task = SAME_IMAGE if set(design.seconds) - {RATING} == {SAME_IMAGE} else CROSS_PAIR
    answers = world.answer(random_questions([task], world.images, design.budget, rng), rng)
    items = sparse.eye_array(len(world.images), format="csr")
    pairs, won = items[answers.questions.first] - items[answers.questions.second], (answers.value + 1) / 2
    model = LogisticRegression(C=BRADLEY_TERRY_VARIANCE, fit_intercept=False, tol=1e-6, max_iter=1000)
    yield 0, np.zeros(len(world.images))
    for count in _checkpoints(answers)[1:]:
        both, shares = sparse.vstack([pairs[:count]] * 2), np.concatenate([won[:count], 1 - won[:count]])
        yield count, model.fit(both, np.repeat([1, 0], count), sample_weight=shares).coef_[0]


def ratings(world: World, design: Design, rng: np.random.Generator) -> Steps:
    """Rate every item in turn and score it by its mean, with no encoder and no audit. Ties are broken at random."""
    count, answers = len(world.images), _ratings_in_turn(world, design.budget, rng)
    order = answers.questions.first
    yield 0, np.zeros(count)
    for given in _checkpoints(answers)[1:]:
        sums, counts = (np.bincount(order[:given], each, count) for each in (answers.value[:given], None))
        means = np.where(counts > 0, sums / np.maximum(counts, 1), answers.value[:given].mean())
        yield given, means + 1e-9 * rng.random(count)


def ratings_with_encoder(world: World, design: Design, rng: np.random.Generator) -> Steps:
    """Rate every item in turn and score it by the ranker with the encoder, with no audit."""
    answers = _ratings_in_turn(world, design.budget, rng)
    return ((count, fit_in(world, answers[:count]).scores) for count in _checkpoints(answers))


METHODS: dict[str, Method] = {
    each.__name__: each for each in (active, random, random_bradley_terry, ratings, ratings_with_encoder)
}


def _ratings_in_turn(world: World, count: int, rng: np.random.Generator) -> Answers:
    order = np.resize(rng.permutation(len(world.images)), count)
    return world.answer(Questions.ratings(order), rng)


def _checkpoints(answers: Answers) -> list[int]:
    return np.unique(np.linspace(0, len(answers), CHECKPOINTS + 1).round().astype(int)).tolist()


def random_questions(tasks: list[int], images: np.ndarray, count: int, rng: np.random.Generator) -> Questions:
    """Draw equally many of each task that these items allow, shuffled."""
    order = np.argsort(images)
    start, end = np.searchsorted(images[order], images), np.searchsorted(images[order], images, "right")
    size, place, parts = end - start, np.argsort(order), [Questions.of([])]
    for task in tasks:
        able = np.flatnonzero({RATING: size > 0, CROSS_PAIR: size < len(images), SAME_IMAGE: size > 1}[task])
        first = rng.choice(able, count if len(able) else 0)
        second = np.full(len(first), -1)
        if task == CROSS_PAIR:
            second = order[(end[first] + rng.integers(len(images) - size[first])) % len(images)]
        elif task == SAME_IMAGE:
            within_image = place[first] - start[first] + rng.integers(1, size[first])
            second = order[start[first] + within_image % size[first]]
        parts.append(Questions(np.full(len(first), task), first, second))
    questions = Questions.join(*parts)
    return questions[rng.permutation(len(questions))[:count]]


def spearman(scores: np.ndarray, truth: np.ndarray) -> float:
    """Compute Spearman's correlation, or 0 for scores that are all level."""
    return float(stats.spearmanr(scores, truth)[0]) if np.ptp(scores) > 0 and np.ptp(truth) > 0 else 0.0
