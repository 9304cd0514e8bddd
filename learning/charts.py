"""Curves with bands. Each function draws on the axes it is given."""

from typing import TYPE_CHECKING, Any

from analysis.drawing import ACCENT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METHOD_NAMES = {
    "active": "Active selection",
    "random": "Random questions, same ranker",
    "random_bradley_terry": "Random pairs, Bradley–Terry",
    "ratings": "Plain ratings",
}
_LINES = ((ACCENT, "-"), ("#d97706", "--"), ("#475569", "-."), ("#15803d", ":"))


def simulation_chart(result: dict[str, Any], axes: "Axes") -> None:
    axes.figure.figure.set_figheight(3.9)
    for (method, name), (colour, style) in zip(METHOD_NAMES.items(), _LINES, strict=True):
        curve = result["curves"][method]
        axes.plot(curve["answers"], curve["mean"], style, color=colour, label=name, linewidth=2)
        axes.fill_between(
            curve["answers"], curve["low"], curve["high"], color=colour, alpha=0.15, linewidth=0
        )
    if result["encoder_alone"] is not None:
        axes.axhline(result["encoder_alone"], color="#94a3b8", label="Encoder alone", linewidth=1.5)
    axes.axhline(result["target"], color="black", linewidth=0.6, label=f"Target, {result['target']:g}")
    lowest = min(result["target"], *(curve["mean"][-1] for curve in result["curves"].values()))
    floor = max(min(lowest, result["encoder_alone"] or 1) - 0.25, 0)
    axes.set(xlabel="Answers paid for", ylabel="Spearman correlation with the truth", ylim=(floor, 1))
    axes.margins(x=0)
    axes.legend(loc="lower right", fontsize=9, framealpha=0.9, edgecolor="none")


def audit_chart(points: list[dict[str, Any]], axes: "Axes") -> None:
    axes.figure.figure.set_size_inches(5, 2.5)
    answers, value, low, high = (
        [point[key] for point in points] for key in ("answers", "value", "low", "high")
    )
    axes.plot(answers, value, "o-", color=ACCENT, markersize=4)
    if None not in low:
        axes.fill_between(answers, low, high, color=ACCENT, alpha=0.15, linewidth=0)
    axes.set(xlabel="Answers trained on", ylabel="Audit accuracy")
    axes.locator_params(axis="x", integer=True)
