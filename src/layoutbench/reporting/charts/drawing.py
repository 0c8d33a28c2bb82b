"""From a chart to SVG."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from . import Bars, Chart, Frontier, Gains, Lines, Matrix, Ranges, Trend, plots, rows
from .canvas import STYLE, inline_svg

DRAW: dict[type, Callable[[Any], Axes]] = {
    Bars: rows.bars,
    Gains: rows.gains,
    Matrix: rows.matrix,
    Ranges: rows.ranges,
    Frontier: plots.frontier,
    Lines: plots.lines,
    Trend: plots.trend,
}


def draw(chart: Chart, name: str) -> str:
    with matplotlib.rc_context(STYLE):
        return inline_svg(DRAW[type(chart)](chart), name)


def draw_alone(chart: Chart, caption: str, path: Path) -> None:
    """As a file of its own, on white and with its title."""
    with matplotlib.rc_context(STYLE | {"svg.fonttype": "path"}):
        figure = DRAW[type(chart)](chart).get_figure(root=True)
        assert figure
        for text, rise, style in (
            (chart.title, 24, {"weight": "bold"}),
            (caption, 8, {"size": 10}),
        ):
            figure.text(0.01, 1 + rise / figure.bbox.height, text, style)
        figure.savefig(path, bbox_inches="tight", metadata={"Date": None, "Creator": None})
