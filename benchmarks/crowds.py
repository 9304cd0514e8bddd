"""Simulated studies whose true figures are known. Nothing here uses the code that it measures.

Annotators differ in generosity, noise, taste in systems, speed, and speed at each task. Items differ in
quality, and questions in how long they take. Systems 0 and 1 are equally good.
"""

from dataclasses import dataclass

import numpy as np

from annotation.files.answers import AnswerRow

SYSTEMS = np.array([0.0, 0.0, 0.3, 0.7])
CUTS = np.array([-1.2, -0.2, 0.7, 1.7])
LOG_SECONDS, SPEED_SD, TASK_SPEED_SD, QUESTION_SD, TIME_SD = 2.0, 0.3, 0.1, 0.2, 0.4


@dataclass(frozen=True)
class People:
    bias: np.ndarray
    noise: np.ndarray
    taste: np.ndarray

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> "People":
        return cls(
            rng.normal(0, 0.3, count), rng.lognormal(-0.5, 0.3, count), rng.normal(0, 0.15, (count, 4))
        )

    def see(
        self, who: np.ndarray, system: np.ndarray, quality: np.ndarray, care: float, rng: np.random.Generator
    ) -> np.ndarray:
        seen = quality + self.taste[who, system]
        return seen + self.noise[who] / care * rng.normal(size=seen.shape)

    def rate(
        self, who: np.ndarray, system: np.ndarray, quality: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return 1 + np.digitize(self.see(who, system, quality, 1, rng) + self.bias[who], CUTS)


def draw_items(shape: tuple[int, ...], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two items by different systems for each place in `shape`: their systems and their qualities."""
    first = rng.integers(4, size=shape)
    systems = np.stack([first, (first + rng.integers(1, 4, size=shape)) % 4])
    return systems, SYSTEMS[systems] + rng.normal(size=systems.shape)


def study(
    annotators: int, questions: int, each: int, care: float, rng: np.random.Generator
) -> tuple[list[AnswerRow], float]:
    """A rating task and a same-image task, of `questions` with `each` answers. `care` sharpens comparisons.

    Neither task is quicker in general. Also returns the true saving in seconds on the questions drawn.
    """
    people, speed = People.draw(annotators, rng), rng.normal(0, SPEED_SD, annotators)
    rows, expected = [], []
    for task in ("rating", "same_image"):
        systems, quality = draw_items((questions,), rng)
        lengths = rng.integers(20, 90, size=systems.shape).tolist()
        who = rng.random((questions, annotators)).argsort(1)[:, :each].ravel()
        asked = np.repeat(np.arange(questions), each)
        effort = rng.normal(0, QUESTION_SD, questions)
        pace = speed + rng.normal(0, TASK_SPEED_SD, annotators)
        seconds = np.exp(LOG_SECONDS + pace[who] + effort[asked] + rng.normal(0, TIME_SD, len(who)))
        expected.append(
            np.exp(LOG_SECONDS + effort + (SPEED_SD**2 + TASK_SPEED_SD**2 + TIME_SD**2) / 2).mean()
        )
        if task == "rating":
            answers = people.rate(who, systems[0, asked], quality[0, asked], rng).astype(float).tolist()
        else:
            a, b = people.see(who, systems[:, asked], quality[:, asked], care, rng)
            answers = np.where(a > b, "a", "b").tolist()
        for person, at, answer, time in zip(
            who.tolist(), asked.tolist(), answers, seconds.tolist(), strict=True
        ):
            row = AnswerRow(f"p{person}", task, f"{task}{at}a", "", answer, seconds=time, origin="random")
            row = row._replace(annotator_kind="simulated", scale_min=1, scale_max=5, image_a=f"{task}{at}")
            row = row._replace(
                truth_a=float(quality[0, at]), system_a=f"s{systems[0, at]}", length_a=lengths[0][at]
            )
            if task != "rating":
                row = row._replace(item_b=f"{task}{at}b", truth_b=float(quality[1, at]), image_b=row.image_a)
                row = row._replace(system_b=f"s{systems[1, at]}", length_b=lengths[1][at])
            rows.append(row)
    return rows, float(expected[0] - expected[1])
