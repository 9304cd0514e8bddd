"""Sort answers into those that a report may use and those that it leaves out, and make arrays of them."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import starmap

import numpy as np
import pandas as pd

from analysis.report.answer_table import AnswerTable, as_frame, compact, select
from analysis.report.ties import NOT_REACHED, counted_ties
from analysis.stats.estimates import defined_mean, ratio
from analysis.stats.judgments import Judgments
from analysis.stats.resampling import Jackknife, Resampled, group
from analysis.stats.support import FEWEST_IMAGES
from annotation import vocabulary as words
from annotation.files.answers import AnswerRow
from annotation.study.criteria import default_criterion, require_criterion
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES, TASKS
from jobs.errors import UserError

NOT_PEOPLE = "the answers come from no known person"
_NUMBERS = ("seconds", "truth_a", "truth_b", "length_a", "length_b")
#: No figure is worked out from a frame's copy of these.
_UNUSED = ("criterion", "hidden_seconds", "late", "reason", "reason_seconds")
_OF_ITEMS = ["system_a", "system_b", "image_a", "image_b", "length_a", "length_b"]


@dataclass(frozen=True)
class Evidence:
    """The answers that count, on one criterion.

    `answers` has the file's columns but `answer`, `answered_at` and `_UNUSED`, and: `value`; `moment`, which
    numbers the answers' times in order from 1, with 0 for none; `key`, a number for the task and
    items; `image_number_a` and `image_number_b`, or -1 for no image; `who`, a number into `names`; `group`, the
    annotator's jackknife group; `question`, numbered in file order; `flipped`, if a and b are the other way round
    from the question's first row; `again`, if this annotator had answered this question before; `automatic`, for a
    tie between identical captions, which has -1 for `who` and `group`; and `reused`, for a copy of this annotator's
    answer to the same captions under other systems' names. Those two count only towards leaderboards and verdicts.
    """

    answers: pd.DataFrame
    #: Every answer on the criterion, counted or not, except a model's.
    everything: pd.DataFrame
    names: list[str]
    criterion: str
    criteria: list[str]
    scale: tuple[int, int]
    scale_was_inferred: bool
    left_out: dict[str, int]
    seed: int
    #: When the last answer that counts was given, or "".
    last_answered_at: str

    @cached_property
    def tasks(self) -> dict[str, pd.DataFrame]:
        """Each task's answers, less repeats, which would count as a person agreeing with themselves.

        Comparisons come without the columns `_OF_ITEMS`.
        """
        first = ~(self.answers["again"] | self.answers["automatic"] | self.answers["reused"]).to_numpy()
        tasks = self.answers["task"].to_numpy()
        narrow = self.answers.drop(columns=_OF_ITEMS)
        return {
            task: select(narrow if TASK_TYPES[task].compares else self.answers, first & (tasks == task))
            for task in TASKS
            if task in tasks[first]
        }

    @cached_property
    def run_order(self) -> pd.DataFrame:
        """Each answer's `position` in its annotator's run, and whether it is in their `first_block` of one task.

        Answers that do not count gave practice all the same, so they have their places too.
        """
        run = self.everything[["annotator", "task", "moment", "key"]]
        run = run[run["moment"] > 0].sort_values(["moment", "key"])
        people = run.groupby("annotator")
        changed = run["task"] != people["task"].transform("first")
        first_block = ~changed.groupby(run["annotator"]).cummax()
        return pd.DataFrame({"position": people.cumcount(), "first_block": first_block})

    def jackknife(self, answers: pd.DataFrame) -> Jackknife:
        """Make a jackknife for answers to one task. Questions on one image are left out together."""
        people = answers["group"].to_numpy() if are_people(answers) else None
        return Jackknife(people, independent_units(answers), self.seed)

    def mean_seconds(self, timed: pd.DataFrame) -> Resampled:
        """Average the annotators' own mean times, on timed answers to one task."""
        jackknife, seconds = self.jackknife(timed), timed["seconds"].to_numpy()
        people, who = np.unique(timed["who"], return_inverse=True)
        means = ratio(jackknife.sums(who, len(people), seconds), jackknife.sums(who, len(people)))
        return jackknife.resampled(defined_mean(means))

    def judgments(self, task: str) -> Judgments:
        answers, compared = self.tasks[task], TASK_TYPES[task].compares
        question = pd.factorize(answers["question"], sort=True)[0]
        sign = np.where(answers["flipped"], -1, 1)
        truth = np.empty(question.max() + 1)
        gap = answers["truth_a"] - (answers["truth_b"] if compared else 0)
        truth[question] = np.round(sign * gap.to_numpy(), 9)
        value = sign * answers["value"].to_numpy()
        points = np.union1d(value, [-1, 1] if compared else np.arange(self.scale[0], self.scale[1] + 1))
        who = answers["who"].to_numpy()
        return Judgments(who, question, value, truth, self.jackknife(answers), points, compared)


def are_people(answers: pd.DataFrame) -> bool:
    return words.UNATTRIBUTED not in answers["annotator_kind"].unique()


def independent_units(answers: pd.DataFrame) -> np.ndarray:
    """Number the images of answers to one task, or their questions where images are few, unknown or two at a time."""
    images, keys = answers["image_number_a"].to_numpy(), answers["key"].to_numpy()
    by_image = TASK_TYPES[answers["task"].iloc[0]].one_image and (images >= 0).all()
    units = images if by_image and len(pd.unique(images)) >= FEWEST_IMAGES else keys
    return pd.factorize(units, sort=True)[0]


def with_sides(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Select the answers that are no ties and whose sides were recorded, and add `chose_left`."""
    placed = select(comparisons, (comparisons["value"] != words.TIE) & (comparisons["left_item"] != ""))
    return placed.assign(chose_left=(placed["value"] > 0) == (placed["left_item"] == placed["item_a"]))


def gather(
    rows: Iterable[AnswerRow],
    *,
    criterion: str | None = None,
    scale: tuple[int, int] | None = None,
    seed: int = 0,
    unreached: Container[tuple[str, str]] = (),
) -> Evidence:
    """Sort one criterion's answers, less those to the spans task.

    `unreached` has the items of automatic ties that are known not to count yet.
    """
    table = AnswerTable.of(rows)
    named = table.columns["criterion"]
    criteria = list(dict.fromkeys([*named[table.columns["annotator_kind"] != words.MODEL], *named]))
    if criterion and criteria:
        require_criterion(criterion, criteria)
    scored = table.columns["task"] != words.SPANS
    criterion = criterion or default_criterion((), partial(_first_answered, table.where(scored) or table))
    table = table.where(scored & (named == criterion))
    objections, first, second = _objections(table), table.columns["item_a"], table.columns["item_b"]
    for at in np.flatnonzero(table.columns["annotator_kind"] == words.AUTOMATIC):
        if (first[at], second[at]) in unreached:
            objections[at] = NOT_REACHED
    return _evidence(table, objections, criterion, criteria, scale, seed)


def gather_spans(rows: Iterable[AnswerRow], seed: int = 0) -> Evidence:
    """Sort the answers to the spans task. They are on no one criterion, so every criterion's report has them."""
    table = AnswerTable.of(rows)
    marked = table.where(table.columns["task"] == words.SPANS)
    objections = [
        objection or ("" if row.marks and row.marks.caption.strip() else "the caption has no words to mark")
        for row, objection in zip(marked, _objections(marked), strict=True)
    ]
    return _evidence(marked, objections, "", [], None, seed)


def _evidence(
    table: AnswerTable,
    objections: list[str],
    criterion: str,
    criteria: list[str],
    scale: tuple[int, int] | None,
    seed: int,
) -> Evidence:
    kept = table.columns["annotator_kind"] != words.MODEL
    allowed = np.array([not objection for objection in objections], dtype=bool)
    table = table.where(kept)
    everything = _frame(table)
    answers = select(everything, allowed[kept])
    answers["automatic"] = answers["annotator_kind"] == words.AUTOMATIC
    answers["reused"] = answers["origin"] == words.REUSED
    counted = ~answers["automatic"] | answers.index.isin(counted_ties(answers))
    objections += [NOT_REACHED] * int((~counted).sum())
    answers = select(answers, counted)
    names = _number(answers, seed)
    scale, inferred = _scale(select(answers, answers["task"] == words.RATING), scale)
    left_out = dict(sorted(Counter(filter(None, objections)).items()))
    last = table.columns["answered_at"][answers["moment"].idxmax()].decode() if len(answers) else ""
    return Evidence(answers, everything, names, criterion, criteria, scale, inferred, left_out, seed, last)


def _number(answers: pd.DataFrame, seed: int) -> list[str]:
    """Add the columns `who`, `group`, `question`, `flipped` and `again`. Returns the annotators' names."""
    given = ~answers["automatic"].to_numpy()
    who, groups = np.full((2, len(answers)), -1)
    who[given], names = pd.factorize(answers["annotator"].to_numpy()[given], sort=True)
    groups[given] = group(who[given], seed)
    question, items = pd.factorize(answers["key"])[0], answers["item_a"].to_numpy()
    first_rows = np.unique(question, return_index=True)[1]
    answers["who"], answers["group"], answers["question"] = who, groups, question
    answers["flipped"] = items != items[first_rows[question]]
    repeated = answers.loc[given, ["who", "question", "moment"]]
    repeated = repeated[repeated.duplicated(["who", "question"], keep=False)]
    repeated = repeated.sort_values("moment", kind="stable")
    answers["again"] = answers.index.isin(repeated.index[repeated.duplicated(["who", "question"])])
    return names.tolist()


def _first_answered(rows: Iterable[AnswerRow], purpose: Purpose, name: str | None) -> str | None:
    objection = purpose.value.objection
    counted = (row for row in rows if not objection(row.origin, row.annotator_kind, row.excluded))
    return next((row.criterion for row in counted if name in (None, row.criterion)), None)


def _objections(table: AnswerTable) -> list[str]:
    for purpose in (Purpose.REPORTED, Purpose.EARLIER_EVIDENCE):
        objection = cache(purpose.value.objection)
        found = [*starmap(objection, table.cells("origin", "annotator_kind", "excluded"))]
        tasks = table.columns["task"]
        if any(task == words.RATING and not reason for task, reason in zip(tasks, found, strict=True)):
            break
    return found


def _frame(table: AnswerTable) -> pd.DataFrame:
    """Make a frame of the answers. It shares the table's columns where it has the same cells."""
    columns = {name: cells for name, cells in table.columns.items() if name not in _UNUSED}
    columns |= {name: compact(columns[name].astype(float, copy=False)) for name in _NUMBERS}
    moments, places = np.unique(columns.pop("answered_at"), return_inverse=True)
    columns["moment"] = (places + (b"" not in moments[:1])).astype(np.int32)
    columns["excluded"] = columns["excluded"].astype(bool)
    values = [words.OUTCOME_VALUES.get(answer, answer) for answer in columns.pop("answer")]
    columns["value"] = np.array(values, dtype=float)

    def both_sides(name: str) -> np.ndarray:
        return np.concatenate([columns[f"{name}_a"], columns[f"{name}_b"]])

    item, names = pd.factorize(both_sides("item"), sort=True)
    # A fact about an item may be written on only some of its rows.
    for fact, blank in (("truth", np.nan), ("length", np.nan), ("system", ""), ("image", "")):
        facts = both_sides(fact)
        written = facts != "" if blank == "" else np.isfinite(facts)
        known = np.full(len(names), blank, dtype=facts.dtype)
        known[item[written]] = facts[written]
        if not np.array_equal(known[item], facts, equal_nan=blank != ""):
            columns[f"{fact}_a"], columns[f"{fact}_b"] = known[item].reshape(2, -1)
    low, high = np.sort(item.reshape(2, -1), axis=0)
    columns["key"] = (pd.factorize(columns["task"], sort=True)[0] * len(names) + low) * len(names) + high
    images = both_sides("image")
    numbers = np.where(images == "", -1, pd.factorize(images, sort=True)[0])
    columns["image_number_a"], columns["image_number_b"] = numbers.reshape(2, -1)
    return as_frame(columns)


def _scale(ratings: pd.DataFrame, given: tuple[int, int] | None) -> tuple[tuple[int, int], bool]:
    if ratings.empty:
        return given or (1, 5), False
    lowest, highest = ratings["value"].min(), ratings["value"].max()
    ends = {*zip(ratings["scale_min"], ratings["scale_max"], strict=True)}
    stated = {each for each in ends if None not in each}
    if not given and len(stated) > 1:
        raise UserError(
            "The ratings are on several scales. Analyse each scale's rows as a file of their own."
        )
    low, high = given or next(iter(stated), (int(np.floor(lowest)), int(np.ceil(highest))))
    if not low <= lowest <= highest <= high:
        outside = lowest if lowest < low else highest
        raise UserError(f"There is a rating of {outside:g}, which is outside the scale {low}-{high}.")
    if high - low > 1000:
        raise UserError(f"The ratings run from {low} to {high}, which is too wide for a rating scale.")
    return (low, high), not given and not stated
