"""Time and memory of a round, and the fit without features beside choix and evalica.

    python -m benchmarks.round_speed

A round is the worker's whole job on SQLite: read the answers, fit, publish the scores, choose and queue. The
first one after an import also reads the vectors and makes the features. Items and answers are simulated.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

SIZES = ((5_664, 10_000), (100_000, 1_000_000))
WIDTH, CAPTIONS, ANNOTATORS = 768, 5, 200


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def fill(items: int, answers: int) -> None:
    """Straight into the tables, since an import of this size is not what is being measured."""
    from django.db import connection, transaction

    from annotation.models import Annotator, Image, Item, Study
    from annotation.study.creating import create_study
    from annotation.task_types import TASKS, question_key
    from learning.core.features import Features
    from learning.core.simulation import random_questions
    from learning.core.worlds import NoisyWorld
    from learning.importing import import_vectors

    rng, study, images = np.random.default_rng(0), create_study("large", {}), np.arange(items) // CAPTIONS
    world = NoisyWorld.draw(Features.none(items), images, (1, 5), True, rng)
    questions = random_questions([0, 1, 2], images, answers, rng)
    values = world.answer(questions, rng).value.tolist()
    with transaction.atomic(), connection.cursor() as cursor:
        Image.objects.bulk_create(Image(pk=n + 1, study=study, name=str(n)) for n in range(images[-1] + 1))
        Item.objects.bulk_create(
            Item(
                pk=n + 1,
                study=study,
                code=str(n),
                caption=str(n),
                image_id=n // CAPTIONS + 1,
                askable_number=n,
            )
            for n in range(items)
        )
        Annotator.objects.bulk_create(
            Annotator(pk=n + 1, study=study, code=str(n), kind="simulated") for n in range(ANNOTATORS)
        )
        rows = zip(
            questions.task.tolist(),
            (questions.first + 1).tolist(),
            (questions.second + 1).tolist(),
            strict=True,
        )
        asked = ((TASKS[task], a, b or None) for task, a, b in rows)
        cursor.executemany(
            "INSERT INTO annotation_question (id, study_id, task, item_a_id, item_b_id, origin, key, repeat, wanted, "
            "taken, priority) VALUES (%s, 1, %s, %s, %s, %s, %s, %s, 1, 1, 0)",
            [
                (n, *each, "random" if n % 10 else "audit", question_key(*each), n)
                for n, each in enumerate(asked, 1)
            ],
        )
        cursor.executemany(
            "INSERT INTO annotation_answer (study_id, question_id, annotator_id, criterion, revision, value, seconds, "
            "late, study_revision, extra) VALUES (1, %s, %s, 'match', 0, %s, 5, 0, %s, '[]')",
            [(n + 1, n % ANNOTATORS + 1, value, n + 1) for n, value in enumerate(values)],
        )
        Study.objects.update(revision=answers, items_revision=1, askable=items)
    pictures = rng.standard_normal((images[-1] + 1, WIDTH), np.float32)
    captions = rng.standard_normal((items, WIDTH), np.float32) + pictures[images] * (
        0.2 + world.truth[:, None] / 50
    )
    parts = {"image": pictures, "caption": captions}
    import_vectors(
        Study.objects.get(),
        {part: {str(n): row for n, row in enumerate(rows)} for part, rows in parts.items()},
    )


def run_rounds(items: int, answers: int) -> None:
    from annotation.models import Study
    from jobs.waiting import wait_for
    from learning.scheduling import queue_round
    from learning.tasks import rounds  # noqa: F401  (torch's import is no part of a round)

    def one_round() -> None:
        wait_for(queue_round(Study.objects.get()), lambda _: None)

    times = [timed(one_round)[0] for _ in range(6 if items < 100_000 else 2)]
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"| {items:,} | {answers:,} | {statistics.median(times[1:]):.2f} s | {times[0]:.2f} s | {memory:,.0f} MB |"
    )


def beside_peers(items: int, count: int) -> None:
    import choix
    import evalica

    from learning.core.features import Features
    from learning.core.simulation import fit_in, random_questions, spearman
    from learning.core.worlds import NoisyWorld

    rng = np.random.default_rng(0)
    world = NoisyWorld.draw(Features.none(items), np.arange(items), (1, 5), False, rng)
    answers = world.answer(random_questions([1], world.images, count, rng), rng)
    first, second = answers.questions.first, answers.questions.second
    pairs = np.where(answers.value > 0, (first, second), (second, first)).T.tolist()
    winners, losers = zip(*pairs, strict=True)
    fits: dict[str, Callable[[], Any]] = {
        "Caption Jury": lambda: fit_in(world, answers).scores,
        "choix, one spectral step": lambda: choix.lsr_pairwise(items, pairs, alpha=1 / items),
        "choix, iterated": lambda: choix.ilsr_pairwise(items, pairs, alpha=1 / items, tol=1e-3),
        "evalica": lambda: (
            evalica.bradley_terry(winners, losers, [evalica.Winner.X] * count)
            .scores.reindex(range(items), fill_value=1)
            .to_numpy()
        ),
    }
    fits["Caption Jury"]()
    for name, fit in fits.items():
        seconds, scores = timed(fit)
        print(f"| {items:,} | {count:,} | {name} | {seconds:.2f} s | {spearman(scores, world.truth):.3f} |")


def main() -> None:
    print("| Items | Answers | A round | The first | Peak memory |\n|---|---|---|---|---|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as home:
            environment = os.environ | {
                "CAPTIONJURY_HOME": home,
                "DATABASE_URL": "",
                "BROKER_URL": "memory://localhost",
            }
            # Each in a process of its own, so that the memory is the round's.
            for step in ("fill", "run_rounds"):
                code = f"from benchmarks.round_speed import {step}; {step}{size}"
                subprocess.run(
                    [sys.executable, "manage.py", "shell", "-v0", "-c", code], env=environment, check=True
                )
    print("\n| Items | Comparisons | Fit | Time | Spearman to the truth |\n|---|---|---|---|---|")
    beside_peers(500, 20_000)
    beside_peers(*SIZES[0])


if __name__ == "__main__":
    main()
