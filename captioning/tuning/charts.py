"""The reward above the figures that it does not train on. Where they part, the reward is being gamed."""

from typing import TYPE_CHECKING

from analysis.drawing import ACCENT
from captioning.tuning.results import Curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OTHERS = {"CIDEr": "#d97706", "Words": "#475569", "Rep-2": "#475569"}
_KL = "KL from the frozen model, nats a training caption"


def curves_chart(result: Curves, axes: "Axes") -> None:
    checks, figure = result["checks"], axes.figure.figure
    # PostgreSQL reorders an object's keys.
    wanted = dict.fromkeys((result["reward"], result["stop_on"], *_OTHERS))
    names = [name for name in wanted if name in checks[0]["figures"]]
    curves = {name: [check["figures"][name] for check in checks] for name in names}
    if "kl" in checks[0]:
        curves[_KL] = [check["kl"] for check in checks]
    best = max(checks, key=lambda check: check["figures"][result["stop_on"]])
    axes.remove()
    figure.set_size_inches(5, 0.6 + 1.15 * len(curves))
    for (name, values), panel in zip(curves.items(), figure.subplots(len(curves), sharex=True), strict=True):
        colour = "#0f766e" if name == _KL else _OTHERS.get(name, ACCENT)
        panel.plot([check["step"] for check in checks], values, "o-", color=colour, markersize=4)
        panel.axvline(best["step"], color="#94a3b8", linestyle=":")
        role = ", the reward" if name == result["reward"] else ""
        panel.set_title(name + role, loc="left", fontsize=10)
        panel.locator_params(axis="y", nbins=3)
        panel.margins(y=0.15)
    panel.locator_params(axis="x", integer=True, min_n_ticks=1)
    panel.set_xlabel(f"Step; the dotted line is the best by {result['stop_on'].partition(' (')[0]}")
