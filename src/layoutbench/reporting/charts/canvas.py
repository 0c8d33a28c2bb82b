"""What all charts share: size, colours, axes, and becoming SVG that follows the page's theme."""

import io
import re
import warnings
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...libraries import ENGINES
from ...units import format_value

# Sizes are in CSS pixels. Narrow enough to be read on a phone at full size.
WIDTH, FONT, LINE = 380, 11.5, 17
CHARACTER = 0.56 * FONT  # the usual width of one
DPI = 72  # at which matplotlib's points are pixels
# The page replaces these three with its theme's.
INK, SOFT, RULE = "#1b1f24", "#57606a", "#d8dee4"
THEME = {INK: "var(--ink)", SOFT: "var(--soft)", RULE: "var(--rule)"}
NEUTRAL = "#8c959f"
ENGINE_STYLES = {name: engine.style for name, engine in ENGINES.items() if engine.style}
TRAILING_ZEROS = re.compile(r"\.0+\b|(\.\d*?)0+\b")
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
# What a chart inside a page can do without.
NEEDLESS = (
    r"<metadata>.*?</metadata>",
    r"<style.*?</style>",  # it would apply to the whole page
    r'(?<=<g) id="[^"]*"',  # every chart has the same ones
    r'font-family: [^;"]*;? ?',
    r"(?<=\.\d\d)\d{4}\b",  # decimals past the second, of a coordinate's six
    r"(?<=>)\s+(?=<)",
)


def colour(*labels: str | None) -> str:
    return next((ENGINE_STYLES[label][0] for label in labels if label in ENGINE_STYLES), NEUTRAL)


def line_style(engine: str, marker_size: float) -> dict[str, Any]:
    shade, marker = ENGINE_STYLES.get(engine, (NEUTRAL, "x"))
    return {"color": shade, "marker": marker, "markersize": marker_size}


def new_axes(height: float, *, left: float, right: float, top: float, bottom: float) -> Axes:
    """Margins are given, for matplotlib's own layout takes longer than all the drawing."""
    total = height + top + bottom
    figure = Figure(figsize=(WIDTH / DPI, total / DPI), dpi=DPI)
    return figure.add_axes(
        (left / WIDTH, bottom / total, (WIDTH - left - right) / WIDTH, height / total)
    )


def show_unit(axis: Axis, unit: str, ticks: int = 4) -> None:
    whole = unit in ("row groups", "files")

    def tick(value: float, _: object) -> str:
        if whole or not value:
            return f"{value:,.0f}"
        return TRAILING_ZEROS.sub(r"\1", format_value(value, unit))

    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(tick))
    axis.grid(True)


def inline_svg(axes: Axes, name: str) -> str:
    """`name` keeps this chart's ids apart from the others' on the page."""
    text = io.StringIO()
    with warnings.catch_warnings():
        # The text stays text, which the browser draws in fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        axes.figure.savefig(text, format="svg", transparent=True)  # type: ignore[union-attr]
    svg = text.getvalue()
    svg = svg[svg.index("<svg") :]
    for needless in NEEDLESS:
        svg = re.sub(needless, "", svg, flags=re.S)
    svg = re.sub(r'(\bid="|url\(#|href="#)(?=[pm][0-9a-f]{10}\b)', rf"\1{name}", svg)
    for fixed, themed in THEME.items():
        svg = svg.replace(f": {fixed}", f": {themed}")
    return svg
