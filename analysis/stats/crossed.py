"""Log time = task + annotator + question + noise, with annotators and questions as crossed random effects."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from analysis.stats.estimates import ratio
from analysis.stats.judgments import summing

_FLOOR = 1e-6


@dataclass(frozen=True)
class CrossedFit:
    #: Log time, less the annotator's effect.
    adjusted: np.ndarray
    #: Generalised least squares gives less weight to each answer of a question that has many.
    weights: np.ndarray
    annotator_sd: float
    question_sd: float
    residual_sd: float


def fit_crossed(
    log_time: np.ndarray, task: np.ndarray, annotator: np.ndarray, question: np.ndarray
) -> CrossedFit:
    """Estimate the variances by Henderson's (1953) first method, then solve his mixed-model equations."""
    task, annotator, question = (
        np.unique(each, return_inverse=True)[1] for each in (task, annotator, question)
    )
    centred = log_time - (np.bincount(task, log_time) / np.bincount(task))[task]
    of_annotators, of_questions, residual = _variances(centred, annotator, question)
    design = sparse.vstack([summing(task), summing(annotator), summing(question)]).tocsr()
    sizes = [each.max() + 1 for each in (task, annotator, question)]
    shrinkage = np.repeat([0, residual / of_annotators, residual / of_questions], sizes)
    normal = design @ design.T + sparse.diags_array(shrinkage)
    preconditioner = sparse.diags_array(1 / normal.diagonal())
    effects, _ = cg(normal, design @ centred, rtol=1e-11, maxiter=2000, M=preconditioner)
    weights = 1 / (residual + np.bincount(question)[question] * of_questions)
    adjusted = log_time - effects[sizes[0] + annotator]
    return CrossedFit(adjusted, weights, *np.sqrt([of_annotators, of_questions, residual]))


def _variances(
    centred: np.ndarray, annotator: np.ndarray, question: np.ndarray
) -> tuple[float, float, float]:
    n, total = len(centred), float(centred @ centred)
    within, weight = [], []
    for groups in (annotator, question):
        sizes = np.bincount(groups)
        between = (np.bincount(groups, centred) ** 2 / sizes).sum()
        # Where no group has two answers, its effect cannot be told from noise, and is taken as none.
        within.append((total - between) / (n - len(sizes)) if n > len(sizes) else np.nan)
        weight.append(n - (sizes**2).sum() / n)
    residual = ratio(weight[1] * within[0] + weight[0] * within[1] - total, sum(weight) - n + 1)
    if not residual > 0:
        residual = np.nanmin([*within, total / max(n - 1, 1)])
    of_questions = within[0] - residual if np.isfinite(within[0]) else 0
    of_annotators = within[1] - residual if np.isfinite(within[1]) else total / max(n - 1, 1) - residual
    return max(float(of_annotators), _FLOOR), max(float(of_questions), _FLOOR), max(float(residual), _FLOOR)
