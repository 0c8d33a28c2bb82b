"""Charts with two axes."""

import itertools
import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...libraries import display
from ...units import format_ratio
from . import Frontier, Lines, Trend
from .canvas import ENGINE_STYLES, INK, NEUTRAL, SOFT, colour, line_style, new_axes, show_unit
from .labels import Point, label_points

MOST_COMMITS = 18  # that can be named side by side
CROWDED_RUNS = 20  # from which markers are smaller


def frontier(chart: Frontier) -> Axes:
    times = {key[0]: time for key, time in chart.times.values.items() if key in chart.grid.values}
    return plot_frontier(
        {label: (chart.grid[label].value, time.value) for label, time in times.items()},
        {label: interval for label, time in times.items() if (interval := time.interval())},
        colour(next(iter(chart.times.cases.values())).params.get("engine")),
    )


def plot_frontier(
    points: dict[str, Point], intervals: dict[str, Point], shade: str, unnamed: Sequence[Point] = ()
) -> Axes:
    """Points are sizes and times. Only those with a name can be on the frontier."""
    axes = new_axes(230, left=58, right=22, top=8, bottom=40)
    unbeaten: list[Point] = []
    for size, time in sorted(points.values()):
        if time < (unbeaten[-1][1] if unbeaten else math.inf):
            unbeaten.append((size, time))
    whiskers = [
        ((points[label][0], low), (points[label][0], high))
        for label, (low, high) in intervals.items()
    ]
    for whisker in whiskers:
        axes.plot(*zip(*whisker, strict=True), color=SOFT, linewidth=1)
    if unnamed:
        axes.plot(*zip(*unnamed, strict=True), ".", color=NEUTRAL, alpha=0.5)
    axes.plot(*zip(*points.values(), strict=True), "o", color=shade, markerfacecolor="none")
    axes.plot(*zip(*unbeaten, strict=True), "o-", color=shade)
    sizes, heights = zip(*points.values(), *unnamed, strict=True)
    show_unit(axes.xaxis, "bytes")
    show_unit(axes.yaxis, "seconds", ticks=6)
    room = (max(sizes) - min(sizes)) * 0.25 or 1
    axes.set(xlim=(min(sizes) - room, max(sizes) + room * 0.7), ylim=(0, 1.25 * max(heights)))
    axes.set_xlabel("file size; the line joins the best trade-offs")
    label_points(axes, points, [*whiskers, *itertools.pairwise(unbeaten)])
    return axes


def lines(chart: Lines) -> Axes:
    grid = chart.grid
    places = {label: float(label.rstrip("%")) for label in grid.labels()}
    axes = new_axes(190, left=58, right=20, top=40, bottom=40)
    for name, dashes in zip(grid.labels(1), itertools.cycle(["-", "--", ":"])):
        series = grid.of(name)
        found = {places[key[0]]: estimate for key, estimate in series.values.items()}
        engine = next(iter(series.cases.values())).params["engine"]
        style = line_style(engine, marker_size=4.5)
        style["linestyle"] = "-" if name in ENGINE_STYLES else dashes
        axes.plot(list(found), [e.value for e in found.values()], label=display(name), **style)
        for place, estimate in found.items():
            if interval := estimate.interval():
                axes.plot([place, place], interval, color=colour(engine), linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks(list(places.values()), list(places))
    axes.minorticks_off()
    axes.set(ylim=(0, None), xlabel=chart.x_label)
    show_unit(axes.yaxis, grid.unit, ticks=6)
    _legend(axes)
    return axes


def trend(chart: Trend) -> Axes:
    axes = new_axes(200, left=48, right=24, top=44, bottom=92)
    for position in chart.steps:
        axes.axvline(position, color=SOFT, linestyle=":", linewidth=1)
    size = 4.5 if len(chart.runs) < CROWDED_RUNS else 2.5
    for engine, values in chart.index.items():
        axes.plot(values, label=display(engine), **line_style(engine, size))
    values = [value for series in chart.index.values() for value in series]
    axes.set_ylim(min(0.8, 0.95 * min(values)), max(1.2, 1.05 * max(values)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: format_ratio(y) if y > 0 else ""))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.grid(True)
    last = len(chart.runs) - 1
    ticks: list[int] = []
    for place in (*chart.steps, 0, last):
        if all(abs(place - tick) * MOST_COMMITS >= last for tick in ticks) and place not in ticks:
            ticks.append(place)
    axes.set_xticks(ticks, [chart.runs[n] for n in ticks], rotation=90)
    for place, text in zip(ticks, axes.get_xticklabels(), strict=True):
        if place in chart.steps:
            text.set(color=INK, fontweight="bold")
    axes.set_xlim(-0.05 * last, 1.05 * last)
    _legend(axes)
    return axes


def _legend(axes: Axes) -> None:
    spacing = {"borderaxespad": 0, "columnspacing": 1, "handlelength": 1.8, "labelspacing": 0.2}
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=3, frameon=False, **spacing)
