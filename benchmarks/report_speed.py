"""Time and memory of `analyze`, beside the same resampling as a plain loop over the usual libraries.

python -m benchmarks.report_speed [--no-loop]
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import choix
import krippendorff
import numpy as np
import pandas as pd
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import fleiss_kappa

from annotation.files import writing
from annotation.files.answers import AnswerRow
from benchmarks import crowds

# Annotators, and answers a question.
DESIGNS = {"dense": (25, 25), "sparse": (500, 3)}
# What the report leaves out at this size: 30 groups each of annotators, questions and cells.
GROUPS = 30


def write_study(path: Path, answers: int, annotators: int, each: int) -> None:
    rows, _ = crowds.study(annotators, round(answers / each / 2), each, 2, np.random.default_rng(0))
    path.write_text("".join(writing.lines(writing.Export(AnswerRow._fields, rows), "csv")))


def analyze(path: Path, file_format: str) -> tuple[float, float]:
    """Seconds and peak MB of the whole command, start-up and reading included: the median of three runs."""
    return sorted(_analyze_once(path, file_format) for _ in range(3))[1]


def _analyze_once(path: Path, file_format: str) -> tuple[float, float]:
    began = time.perf_counter()
    command = [sys.executable, "-m", "captionjury", "analyze", str(path), "--format", file_format]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def library_figures(answers: pd.DataFrame) -> list[float]:
    """Only α, Fleiss' κ, the pairwise κs and correlations, and Bradley–Terry: a part of what the report gives."""
    figures, rated = [], (answers.task == "rating").all()
    counts = pd.crosstab(answers.item_a, answers.answer).to_numpy()
    figures.append(
        krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal" if rated else "nominal")
    )
    figures.append(fleiss_kappa(counts[counts.sum(1) == counts.sum(1).max()]))
    table = answers.pivot(index="annotator", columns="item_a", values="answer").to_numpy(float)
    gave = np.isfinite(table).astype(np.float32)
    for one, other in np.argwhere(np.triu(gave @ gave.T, 1) >= 10):
        a, b = table[[one, other]][:, gave[one] * gave[other] > 0]
        figures += [
            cohen_kappa_score(a, b, weights=kind)
            for kind in (None, "linear", "quadratic")[: 3 if rated else 1]
        ]
        figures += [pearsonr(a, b)[0], spearmanr(a, b)[0]] if rated else []
    if not rated:
        a, b = (answers[column].str[1].astype(int) for column in ("system_a", "system_b"))
        figures += [*choix.ilsr_pairwise(4, np.where(answers.answer > 0, (a, b), (b, a)).T.tolist())]
    return figures


def plain_loop(path: Path) -> float:
    began = time.perf_counter()
    frame = pd.read_csv(path, dtype={"answer": str}, low_memory=False)
    frame["answer"] = frame.answer.replace({"a": "1", "b": "-1"}).astype(float)
    for _, answers in frame.groupby("task"):
        sides = [pd.factorize(answers.annotator)[0], pd.factorize(answers.item_a)[0], np.arange(len(answers))]
        library_figures(answers)
        for side, left_out in itertools.product(sides, range(GROUPS)):
            if left_out <= side.max():
                library_figures(answers[side % GROUPS != left_out])
    return time.perf_counter() - began


def main(loop: bool) -> None:
    print(
        "| Design | 10,000 answers | 100,000 | Peak memory | As HTML | Plain loop |\n|---|---|---|---|---|---|"
    )
    for name, design in DESIGNS.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
            write_study(small, 10_000, *design)
            write_study(large, 100_000, *design)
            (few, _), (many, memory), (html, _) = (
                analyze(small, "json"),
                analyze(large, "json"),
                analyze(large, "html"),
            )
            slow = plain_loop(large) if loop else 0
        print(f"| {name} | {few:.1f} s | {many:.1f} s | {memory:.0f} MB | {html:.1f} s |", end=" ")
        print(f"{slow:.0f} s ({slow / many:.0f}×) |")


if __name__ == "__main__":
    main("--no-loop" not in sys.argv)
