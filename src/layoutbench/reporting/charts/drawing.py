"""Drawing each kind of chart."""

import math
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...units import format_ratio, format_value
from ..names import display
from . import Bars, Chart, Frontier, Ranges, Trend
from .canvas import (
    CHARACTER,
    INK,
    LINE,
    NEUTRAL,
    SOFT,
    STYLE,
    colour,
    inline_svg,
    marker,
    new_axes,
    show_unit,
)
from .labels import label_points

ASKED = "#8250df"


def draw(chart: Chart, name: str) -> str:
    with matplotlib.rc_context(STYLE):
        match chart:
            case Bars():
                axes = _bars(chart)
            case Frontier():
                axes = _frontier(chart)
            case Ranges():
                axes = _ranges(chart)
            case Trend():
                axes = _trend(chart)
        return inline_svg(axes, name)


def _bars(chart: Bars) -> Axes:
    grid = chart.grid
    groups = [(group,) for group in grid.labels(1)] if len(grid.axes) > 1 else [()]
    lines: list[tuple[str, ...]] = []  # a bar's labels, or a group's for its heading
    for group in groups:
        lines += [group] * bool(group) + [key for key in grid.cases if key[1:] == group]
    left = min(150, 14 + CHARACTER * max(len(display(label)) for label in grid.labels()))
    axes = new_axes(LINE * len(lines), left=left, right=76, top=4, bottom=22)
    finite = [e.value for e in grid.values.values() if math.isfinite(e.value)]
    # An interval that is wide for want of rounds may run off the edge, but mustn't set the scale.
    limit = 1.08 * max(finite, default=0) or 1
    for y, key in enumerate(lines):
        if key not in grid.cases:
            heading = display(key[0]) if key[0].isalpha() else f"{grid.axes[1]}: {key[0]}"
            heading = heading if grid.axes[1] != "threads" else f"threads: {key[0]}"
            _text(axes, 0, y + 0.1, heading, -left + 2, fontweight="bold")
            continue
        _text(axes, 0, y, display(key[0]), -6, ha="right")
        estimate = grid.values.get(key)
        if estimate is None or math.isinf(estimate.value):
            status = grid.cases[key].status
            note = (
                "no measurable limit" if estimate else "not measured" if status == "ok" else status
            )
            _text(axes, 0, y, note, 4, color=SOFT, fontstyle="italic")
            continue
        axes.barh(y, estimate.value, 0.72, color=colour(*key, chart.engine))
        low, high = estimate.interval() or (estimate.value, estimate.value)
        if low < high:
            axes.plot([low, high], [y, y], color=INK, linewidth=1)
        _text(axes, min(high, limit), y, format_value(estimate.value, grid.unit), 4)
    axes.set(xlim=(0, limit), ylim=(len(lines) - 0.4, -0.6), yticks=[])
    show_unit(axes.xaxis, grid.unit, ticks=3 if len(grid.unit) < 8 else 2)
    axes.xaxis.grid(False)  # it would run through the values
    return axes


def _frontier(chart: Frontier) -> Axes:
    points = {
        key[0]: (chart.sizes.values[key].value, time)
        for key, time in chart.times.values.items()
        if key in chart.sizes.values
    }
    axes = new_axes(230, left=58, right=12, top=8, bottom=40)
    best, unbeaten = math.inf, []
    for size, time in sorted(points.values(), key=lambda point: (point[0], point[1].value)):
        if time.value < best:
            best = time.value
            unbeaten.append((size, time.value))
        low, high = time.interval() or (time.value, time.value)
        axes.plot([size, size], [low, high], color=SOFT, linewidth=1, scaley=False)
    shade = colour(chart.engine)
    spots = {label: (size, time.value) for label, (size, time) in points.items()}
    axes.plot(*zip(*spots.values(), strict=True), "o", color=shade, markerfacecolor="none")
    axes.plot(*zip(*unbeaten, strict=True), "o-", color=shade)
    sizes, times = zip(*spots.values(), strict=True)
    show_unit(axes.xaxis, "bytes")
    show_unit(axes.yaxis, "seconds")
    room = (max(sizes) - min(sizes)) * 0.25 or 1
    axes.set(xlim=(min(sizes) - room, max(sizes) + room / 2), ylim=(0, 1.15 * max(times)))
    axes.set_xlabel("file size; filled points are beaten by none")
    label_points(axes, spots)
    return axes


def _ranges(chart: Ranges) -> Axes:
    orders = {key[0]: case.details for key, case in chart.grid.cases.items() if case.details}
    row, heading = 7, 24
    height = sum(heading + row * len(details["kept"]) for details in orders.values())
    axes = new_axes(height, left=14, right=22, top=2, bottom=40)
    y = 0.0
    for order, details in orders.items():
        kept, (start, end) = details["kept"], details["asked"]
        title = f"{order}: {sum(kept)} of {len(kept)} row groups to read"
        _text(axes, 0, y + heading * 0.6, title, -12, fontweight="bold")
        y += heading
        axes.fill_between(
            [start, max(end, start + 0.005)],
            y - 2,
            y + row * len(kept),
            color=ASKED,
            linewidth=0,
            zorder=3,
        )
        for least, greatest, read in zip(details["least"], details["greatest"], kept, strict=True):
            style = {"color": SOFT} if read else {"color": NEUTRAL, "alpha": 0.35}
            axes.barh(y, max(greatest - least, 0.003), row - 2, least, align="edge", **style)
            y += row
    axes.set(xlim=(0, 1), ylim=(height + 3, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:.0%}"))
    axes.set_xlabel("time, as a share of rows; the purple band is the day")
    return axes


def _trend(chart: Trend) -> Axes:
    axes = new_axes(200, left=48, right=14, top=44, bottom=26)
    for position in chart.steps:
        axes.axvline(position, color=SOFT, linestyle=":", linewidth=1)
    for engine, values in chart.index.items():
        size = 4.5 if len(values) < 20 else 2.5
        axes.plot(
            values,
            color=colour(engine),
            marker=marker(engine),
            markersize=size,
            label=display(engine),
        )
    values = [value for series in chart.index.values() for value in series]
    axes.set_ylim(min(0.8, 0.95 * min(values)), max(1.2, 1.05 * max(values)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: format_ratio(y) if y > 0 else ""))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.grid(True)
    last = len(chart.runs) - 1
    ticks = sorted({round(last * n / 3) for n in range(4)})
    axes.set_xticks(ticks, [chart.runs[n][:7] for n in ticks])
    axes.set_xlim(-0.08 * last, 1.08 * last)
    _legend(axes)
    return axes


def _legend(axes: Axes) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.02, 1),
        ncols=3,
        frameon=False,
        borderaxespad=0,
        columnspacing=1,
        handlelength=1.5,
    )


def _text(axes: Axes, x: float, y: float, text: str, shift: float, **style: Any) -> None:
    """`shift` is in pixels."""
    axes.annotate(
        text,
        (x, y),
        (shift, 0),
        textcoords="offset pixels",
        va="center",
        annotation_clip=False,
        **style,
    )
