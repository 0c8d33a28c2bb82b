"""What all charts share: size, colours, axes, and becoming SVG that follows the page's theme."""

import io
import re
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...libraries import ENGINES
from ...units import format_value

# Sizes are in CSS pixels. Narrow enough to be read on a phone at full size.
WIDTH, FONT, LINE = 380, 11.5, 17
CHARACTER = 0.56 * FONT
# The page replaces these three with its theme's.
INK, SOFT, RULE = "#1b1f24", "#57606a", "#d8dee4"
THEME = {INK: "var(--ink)", SOFT: "var(--soft)", RULE: "var(--rule)"}
NEUTRAL = "#8c959f"
ENGINE_STYLES = {name: engine.style for name, engine in ENGINES.items() if engine.style}
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "layoutbench",
    "font.size": FONT,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": SOFT,
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
}


def colour(*labels: str | None) -> str:
    return next((ENGINE_STYLES[label][0] for label in labels if label in ENGINE_STYLES), NEUTRAL)


def marker(label: str) -> str:
    return ENGINE_STYLES.get(label, (NEUTRAL, "x"))[1]


def new_axes(height: float, *, left: float, right: float, top: float, bottom: float) -> Axes:
    """Margins are given, for matplotlib's own layout takes longer than all the drawing."""
    total = height + top + bottom
    figure = Figure(figsize=(WIDTH / 72, total / 72), dpi=72)
    return figure.add_axes(
        (left / WIDTH, bottom / total, (WIDTH - left - right) / WIDTH, height / total)
    )


def show_unit(axis: Axis, unit: str, ticks: int = 4) -> None:
    whole = unit in ("row groups", "files")

    def tick(value: float, _: object) -> str:
        words = re.sub(r"\.0+\b|(\.\d*?)0+\b", r"\1", format_value(value, unit))
        return f"{value:,.0f}" if whole or not value else words

    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(tick))
    axis.grid(True)


def inline_svg(axes: Axes, name: str) -> str:
    """`name` keeps this chart's ids apart from the others' on the page."""
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", transparent=True)  # type: ignore[union-attr]
    svg = text.getvalue()
    svg = re.sub(
        r"<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.S
    )
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r'(\bid="|url\(#|href="#)(?=[pm][0-9a-f]{10}\b)', rf"\1{name}", svg)
    svg = re.sub(r"font-family: [^;\"]*;? ?|(?<=\.\d\d)\d{4}\b|(?<=>)\s+(?=<)", "", svg)
    for fixed, themed in THEME.items():
        svg = svg.replace(f": {fixed}", f": {themed}")
    return svg
