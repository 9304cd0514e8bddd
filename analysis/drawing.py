"""Charts as SVG, through matplotlib's Figure API. The same chart gives the same bytes."""

import base64
import io
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ACCENT, INK = "#2456c9", "#1b2130"
_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "captionjury",
    "svg.fonttype": "none",
    # A dollar sign in a name is no formula.
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# matplotlib's settings are global, and the web server has threads.
_drawing = threading.Lock()


def label(text: str, longest: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def svg_address(draw: Callable[["Axes"], None]) -> str:
    """Draw the chart, and return it as a data: address for an <img>."""
    # Imported here, since it takes half a second that most commands need not spend.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    with _drawing, rc_context(_STYLE), warnings.catch_warnings():
        # The browser sets the text, in fonts that may have what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(6, 3), layout="tight")
        draw(figure.subplots())
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
