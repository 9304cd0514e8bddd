"""Bradley and Terry's (1952) strengths, by maximum likelihood, with a tie as half a win each."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from analysis.stats.annotator_effects import Residuals
from analysis.stats.judgments import summing
from analysis.stats.resampling import Jackknife

#: Of the Gaussian prior that stands in where the likelihood has no finite maximum.
PRIOR_SD = 3.0
_STEPS_PER_ROW = 4


@dataclass(frozen=True)
class Fit:
    #: By side and answer: the system's number. A rating has one side.
    systems: np.ndarray
    #: By jackknife row and parameter: the systems' scores, and then any covariate's slope.
    parameters: np.ndarray
    residuals: Residuals
    #: By system. Those in different groups were never compared, even through others.
    group: np.ndarray
    #: By system, if a prior was needed. The gap between circles has no finite estimate, and the prior sets it.
    circle: np.ndarray | None = None


class Confounded(Exception):
    """The covariate says nothing that the systems do not."""


def bradley_terry(
    systems: np.ndarray,
    outcome: np.ndarray,
    jackknife: Jackknife,
    covariate: np.ndarray | None,
    by_people: np.ndarray,
) -> Fit:
    """Fit the strengths of systems that are numbered from 0, as natural logs, each group centred on its own.

    `outcome` is 1, 0 or -1 as the first side wins, ties or loses. The answers `by_people` must suffice to tell
    the covariate from the systems. Its slope is the log odds that one unit of it adds.
    """
    (first, second), count = systems, int(systems.max()) + 1
    winner = np.concatenate([first[outcome >= 0], second[outcome <= 0]])
    loser = np.concatenate([second[outcome >= 0], first[outcome <= 0]])
    beats = sparse.coo_array((np.ones(len(winner)), (winner, loser)), shape=(count, count))
    groups, group = connected_components(beats, connection="weak")
    # The maximum is finite just when every system beats every other of its group through some chain.
    circles, circle = connected_components(beats, connection="strong")
    used_prior = circles > groups

    # Answers that agree in systems and covariate are one term of the likelihood.
    levels, level = np.unique(np.zeros(len(first)) if covariate is None else covariate, return_inverse=True)
    combination = (level * count + first) * count + second
    _, example, term = np.unique(combination, return_index=True, return_inverse=True)
    design = (summing(first[example], count) - summing(second[example], count)).T
    if covariate is not None:
        design = sparse.hstack([design, levels[level[example]][:, None]])
    model = _Logistic(sparse.csr_array(design), np.pad(group[:, None] == group, (0, design.shape[1] - count)))
    if covariate is not None and not model.identified_by(np.unique(term[by_people])):
        raise Confounded
    by_term, won = summing(term), (outcome + 1) / 2
    best = model.maximise(by_term @ won, by_term.sum(1), used_prior)
    if not used_prior and np.abs(model.design @ best).max() > 20:
        used_prior, circle = True, np.arange(count)
        best = model.maximise(by_term @ won, by_term.sum(1), used_prior)

    # Leaving a little out moves the maximum a little, so the whole data's curvature serves every row.
    inverse = np.linalg.inv(model.curvature(best, by_term.sum(1)))

    def refit(keep: np.ndarray) -> np.ndarray:
        wins, games = by_term @ (keep * won[:, None]), by_term @ keep
        values = np.repeat(best[:, None], keep.shape[1], axis=1)
        for _ in range(_STEPS_PER_ROW):
            values += inverse @ model.slope(values, wins, games)
        return values

    chance = expit(model.design @ best)[term]
    residuals = Residuals(model.design[term], won - chance, chance * (1 - chance) + 1e-12, model.penalty)
    return Fit(systems, jackknife.each_row(refit), residuals, group, circle if used_prior else None)


class _Logistic:
    def __init__(self, design: sparse.csr_array, centring: np.ndarray) -> None:
        """Penalise each group's sum, which settles its centre, and changes no difference."""
        self.design, self.transposed = design, design.T.tocsr()
        self.centring = self.penalty = centring.astype(float)

    def identified_by(self, terms: np.ndarray) -> bool:
        design = self.design[terms]
        spectrum = np.linalg.eigvalsh((design.T @ design).toarray() + self.centring)
        return bool(spectrum[0] > 1e-9 * spectrum[-1])

    def slope(self, values: np.ndarray, wins: np.ndarray, games: np.ndarray) -> np.ndarray:
        return self.transposed @ (wins - games * expit(self.design @ values)) - self.penalty @ values

    def curvature(self, values: np.ndarray, games: np.ndarray) -> np.ndarray:
        chance = expit(self.design @ values)
        weights = games * chance * (1 - chance) + 1e-12
        return (self.transposed @ self.design.multiply(weights[:, None])).toarray() + self.penalty

    def maximise(self, wins: np.ndarray, games: np.ndarray, prior: bool) -> np.ndarray:
        """Climb by Newton's method, halving any step that overshoots."""
        self.penalty = self.centring + prior * np.eye(len(self.centring)) / PRIOR_SD**2

        def height(values: np.ndarray) -> float:
            odds = self.design @ values
            likelihood = wins @ log_expit(odds) + (games - wins) @ log_expit(-odds)
            return likelihood - values @ self.penalty @ values / 2

        values = np.zeros(len(self.penalty))
        for _ in range(60):
            step = np.linalg.solve(self.curvature(values, games), self.slope(values, wins, games))
            while height(values + step) < height(values) - 1e-7:
                step /= 2
            values += step
            if np.abs(step).max() < 1e-11:
                break
        return values


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjust the p-values by Holm's (1979) method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
