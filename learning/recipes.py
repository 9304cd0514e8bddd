"""The recipes and experiments by name, for processes that must not import torch."""

from learning.results import FigureName

RANKER = "ranker"
RECIPES = {
    RANKER: "starts from the encoder's own order; learns from ratings and comparisons",
    "kernel": "Gaussian process on mean ratings; for hundreds of rated items or more",
    "regression": "published network, trained on mean ratings",
    "comparative": "published network, trained on comparisons",
    "same_image": "published network, trained on comparisons within an image",
    "narins": "published baseline network, trained on mean ratings",
}
NEED_RATINGS = ("kernel", "regression", "narins")

EXPERIMENTS = {
    "cross_validate": "each fold in turn is the test set",
    "recipes": "repeated runs of each recipe, with tests of their differences",
    "same_image": "how often each recipe picks the better of one image's captions",
    "learning_curve": "ratings against comparisons, at equal numbers of labels",
}

AUTO, ANSWERS, EARLIER, BOTH = "auto", "answers", "earlier", "both"
LABELS = {ANSWERS: "collected answers", EARLIER: "earlier ratings", BOTH: "answers and earlier ratings"}

FIGURE_NAMES: dict[FigureName, str] = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "tau_c": "τc",
    "tau_c_flat": "Flat τc",
    "same_image_accuracy": "Same-image accuracy",
    "comparison_accuracy": "Comparison accuracy",
}
ACCURACIES = ("same_image_accuracy", "comparison_accuracy")


def row_name(name: str) -> str:
    untrained = {"cosine": "cosine (untrained)", "centred_cosine": "centred cosine (untrained)"}
    return "best recipe" if name == "best" else untrained.get(name, name)
