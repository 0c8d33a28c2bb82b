"""From a chart to SVG."""

from collections.abc import Callable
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
