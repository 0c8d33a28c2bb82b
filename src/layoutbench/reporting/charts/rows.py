"""Charts that are read row by row."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ...libraries import display
from ...measure.estimates import Estimate
from ...naming import printable
from ...units import format_ratio, format_value
from ..grid import Labels
from . import Bars, Gains, Matrix, Ranges
from .canvas import CHARACTER, INK, LINE, NEUTRAL, SOFT, WIDTH, colour, new_axes, show_unit

ASKED, BAD, GAIN = "#8250df", "#d1242f", "#3b8f7d"
LONGEST_LABEL = 24
# An interval that is wide for want of rounds may run off the edge, but mustn't set the scale.
LONGEST_WHISKER = 1.5  # times its bar


def bars(chart: Bars) -> Axes:
    grid = chart.grid
    lines: list[Labels | str] = []  # a bar's labels, or a group's heading
    for group in grid.labels(1) if grid.axes[1:] else [None]:
        if group:
            lines.append(printable(grid.name(group, 1)))
        lines += [key for key in grid.cases if group is None or key[1] == group]
    names = {key: _bar_name(chart, key) for key in grid.cases}
    notes = {key: _bar_note(chart, key) for key in grid.values}
    spans = {key: _span(estimate) for key, estimate in grid.values.items()}
    ends = (min(high, LONGEST_WHISKER * grid[key].value) for key, (_, high) in spans.items())
    limit = max(ends, default=0) or 1
    left = 14 + CHARACTER * max(map(len, names.values()))
    right = 14 + 1.08 * CHARACTER * max(map(len, notes.values()), default=0)
    axes = new_axes(LINE * len(lines), left=left, right=right, top=4, bottom=22)
    for y, key in enumerate(lines):
        if isinstance(key, str):
            _text(axes, 0, y + 0.1, key, 2 - left, fontweight="bold")
            continue
        case = grid.cases[key]
        _text(axes, 0, y, names[key], -6, ha="right")
        if key not in grid.values:
            why = "no figure" if case.status == "ok" else case.status
            _text(axes, 0, y, why, 4, color=SOFT, fontstyle="italic")
            continue
        low, high = spans[key]
        shade = colour(case.params.get("engine"), *key)
        axes.barh(
            y,
            grid.values[key].value,
            0.72,
            color=shade,
            alpha=0.45 if key[0] in chart.at_least else None,
        )
        if low < high:
            axes.plot([low, high], [y, y], color=INK, linewidth=1)
        _text(axes, min(high, limit), y, notes[key], 4)
    axes.set(xlim=(0, limit), ylim=(len(lines) - 0.4, -0.6), yticks=[])
    roomy = left + right < WIDTH / 2 and right < WIDTH / 4
    show_unit(axes.xaxis, grid.unit, ticks=3 if roomy else 2)
    axes.xaxis.grid(False)  # it would run through the values
    return axes


def gains(chart: Gains) -> Axes:
    spans = list(map(_span, chart.gains.values()))
    axes = new_axes(3.1 * LINE * len(spans), left=8, right=46, top=2, bottom=38)
    for y, ((words, gain), (low, high)) in enumerate(zip(chart.gains.items(), spans, strict=True)):
        heading, detail = words.split("\n")
        _text(axes, 1, y - 0.3, heading, 4, fontweight="bold")
        _text(axes, 1, y - 0.04, detail, 4, color=SOFT)
        axes.barh(y + 0.24, gain.value - 1, 0.22, 1, color=GAIN)
        axes.plot([low, high], [y + 0.24] * 2, color=INK, linewidth=1)
        _text(axes, high, y + 0.25, format_ratio(gain.value), 4)
    limit = max(10, *(high for _, high in spans))
    ticks = [10**power for power in range(int(math.log10(limit)) + 1)]
    axes.set(xscale="log", xlim=(1, limit), ylim=(len(spans) - 0.5, -0.5), yticks=[])
    axes.set_xticks(ticks, [f"{tick:,}×" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("gain (log scale)")
    return axes


def matrix(chart: Matrix) -> Axes:
    columns = list(next(iter(chart.cells.values())))
    left = 10 + CHARACTER * max(map(len, chart.cells))
    height = 1.3 * LINE * (2 if chart.bad else 1)
    axes = new_axes(height * len(chart.cells), left=left, right=2, top=20, bottom=2)
    for x, column in enumerate(columns):
        axes.annotate(
            display(column),
            (x, -0.5),
            (0, 5),
            textcoords="offset pixels",
            ha="center",
            fontweight="bold",
        )
    for y, (name, cells) in enumerate(chart.cells.items()):
        _text(axes, -0.5, y, name, 2 - left)
        for x, text in enumerate(cells.values()):
            shade, alpha = (BAD, 0.3) if text in chart.bad else (NEUTRAL, 0.13)
            axes.bar(x, 0.92, 0.96, y - 0.46, color=shade, alpha=alpha)
            _text(axes, x, y, text.replace(" ", "\n") if chart.bad else text, 0, ha="center")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(chart.cells) - 0.5, -0.5))
    axes.set_axis_off()
    return axes


def ranges(chart: Ranges) -> Axes:
    orders = {key[0]: c.details for key, c in chart.grid.cases.items() if "kept" in c.details}
    row, heading = 7, 24
    height = sum(heading + row * len(details["kept"]) for details in orders.values()) or row
    axes = new_axes(height, left=14, right=22, top=2, bottom=40)
    y = 0.0
    for order, details in orders.items():
        kept, (start, end) = details["kept"], details["asked"]
        title = f"{chart.grid.name(order)}: {sum(kept)} of {len(kept)} row groups to read"
        _text(axes, 0, y + heading * 0.55, title, -12, fontweight="bold")
        y += heading
        band = [start, max(end, start + 0.005)]
        axes.fill_between(band, y - 2, y + row * len(kept), color=ASKED, linewidth=0, zorder=3)
        for least, greatest, read in zip(details["least"], details["greatest"], kept, strict=True):
            style = {"color": SOFT} if read else {"color": NEUTRAL, "alpha": 0.35}
            axes.barh(y, max(greatest - least, 0.003), row - 2, least, align="edge", **style)
            y += row
    axes.set(xlim=(0, 1), ylim=(height + 3, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:.0%}"))
    axes.set_xlabel("time, as a share of rows; the purple band is the day")
    return axes


def _bar_name(chart: Bars, key: Labels) -> str:
    name = printable(chart.grid.name(key[0]))
    if chart.name_engines:
        name += f" ({display(chart.grid.cases[key].params['engine'])})"
    if len(name) <= LONGEST_LABEL:
        return name
    half = LONGEST_LABEL // 2
    return f"{name[: half - 1]}…{name[-half:]}"


def _bar_note(chart: Bars, key: Labels) -> str:
    value = format_value(chart.grid[key].value, chart.grid.unit)
    return f"≥ {value}" if key[0] in chart.at_least else value


def _span(estimate: Estimate) -> tuple[float, float]:
    return estimate.interval() or (estimate.value, estimate.value)


def _text(axes: Axes, x: float, y: float, text: str, shift: float, **style: Any) -> None:
    """`shift` is in pixels."""
    place: dict[str, Any] = {
        "textcoords": "offset pixels",
        "va": "center",
        "annotation_clip": False,
    }
    axes.annotate(text, (x, y), (shift, 0), **place | style)
