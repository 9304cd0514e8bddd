"""What training, experiments and simulations store as JSON, and pages read back."""

from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

FigureName = Literal[
    "pearson", "spearman", "tau_c", "tau_c_flat", "same_image_accuracy", "comparison_accuracy"
]
T = TypeVar("T")


class ByFigure(TypedDict, Generic[T], total=False):
    pearson: T
    spearman: T
    tau_c: T
    tau_c_flat: T
    same_image_accuracy: T
    comparison_accuracy: T


class StoredAccuracy(TypedDict):
    value: float | None
    preferences: int
    questions: int


class Reserved(ByFigure[float | None]):
    rated_items: int


class Standing(TypedDict, total=False):
    """A model's held-out figures: on audit answers, and on the reserved images' earlier ratings."""

    scores_new_items: bool
    vectors_replaced: bool
    audit: StoredAccuracy
    reserved: Reserved


class Figure(TypedDict):
    """A mean, over `runs` or over `folds`."""

    value: float | None
    sd: float | None
    ci95: NotRequired[tuple[float, float] | None]
    runs: NotRequired[list[float | None]]
    folds: NotRequired[list[float | None]]


class Row(ByFigure[Figure]):
    name: str
    trained: bool
    #: Why it has no figures.
    reason: str
    new_captions: NotRequired[ByFigure[float | None]]


class TTest(TypedDict):
    t: float | None
    p: float | None
    cohens_d: float | None


class Difference(TTest):
    figure: FigureName
    first: str
    second: str
    difference: Figure


class AtLabels(Figure):
    """A point of a learning curve; or, without the last three keys, the gap between two curves."""

    model: str
    labels: int
    recipe: NotRequired[str]
    kind: NotRequired[str]
    k: NotRequired[float]


class Measurements(ByFigure[float | None], total=False):
    figures: list[FigureName]
    n: dict[FigureName, int]
    rows: list[Row]
    # Of cross_validate, as are the best recipe's figures.
    best: dict[str, str]
    fold_column: bool
    left_out_of_training: int
    n_new_captions: dict[FigureName, int]
    # Of the experiments that fix one test set.
    training_items: int
    test_items: int
    differences: list[Difference]
    comparisons_from_ratings: bool
    points: list[AtLabels]
    gaps: list[AtLabels]


class ExperimentResult(Measurements):
    experiment: str
    criterion: str
    encoder: str
    labels: str
    split: str
    runs: int
    seed: int
    recipes: list[str]
    cutoff: int
    items: int
    items_without_vectors: int
    simulated_answers: int


class Curve(TypedDict):
    answers: list[float]
    mean: list[float]
    low: list[float]
    high: list[float]


class SimulationResult(TypedDict):
    """By method; an earlier release stored fewer methods. The job adds its settings, such as `budget`."""

    target: float
    answers_to_target: dict[str, int | None]
    answers_to_target_by_seed: dict[str, list[int | None]]
    encoder_alone: float | None
    curves: dict[str, Curve]
    budget: NotRequired[int]
