"""A Parquet file as a bar for each row group, split into the largest columns."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ...inspection.structure import Inspection
from ...naming import printable
from .canvas import INK, NEUTRAL, new_axes, show_unit

COLOURS = ("#2f8fd0", "#d55e00", "#e6b000", "#009e73", "#cc79a7")
LONGEST_NAME = 26
GROUP_HEIGHT, MOST_HEIGHT = 20, 420
CROWDED_GROUPS = 80  # from which bars have no gap between them
FADED = 0.2  # the opacity of a group that the filter skips


def plot_map(file: Inspection) -> Axes:
    names, sizes = _parts(file)
    groups = len(sizes)
    ends = sizes.cumsum(axis=1)
    starts = ends - sizes
    ruled_out = set(file.where.ruled_out if file.where else ())
    alphas = [FADED if number in ruled_out else 1 for number in range(groups)]
    height = min(GROUP_HEIGHT * (groups + 0.5), MOST_HEIGHT)
    axes = new_axes(height, left=72, right=44, top=62, bottom=24)
    handles = []
    colours = [*COLOURS[: len(names) - 1], NEUTRAL]
    for part, (name, colour) in enumerate(zip(names, colours, strict=True)):
        boxes = _boxes(starts[:, part], ends[:, part])
        axes.add_collection(PolyCollection(boxes, facecolors=colour, alpha=alphas, linewidths=0))
        if sizes[:, part].any():
            # matplotlib hides a label that starts with an underscore.
            handles.append(Patch(color=colour, label=name.lstrip("_")))
    axes.set(xlim=(0, ends.max() or 1), ylim=(groups - 0.4, -0.6))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter("group {x:.0f}")
    if kept := file.where and file.where.kept:
        beside_the_bars = [ends.max() * 1.04] * len(kept)
        axes.plot(beside_the_bars, kept, "<", color=INK, markersize=5, clip_on=False)
    show_unit(axes.xaxis, "bytes")
    axes.legend(
        handles=handles,
        loc="lower left",
        bbox_to_anchor=(-0.26, 1),
        ncols=2,
        frameon=False,
        fontsize=10,
        handlelength=1,
        columnspacing=1,
    )
    return axes


def _parts(file: Inspection) -> tuple[list[str], np.ndarray]:
    """The largest columns and then the rest: their names, and their bytes in each row group."""
    by_size = sorted(range(len(file.columns)), key=lambda n: -file.columns[n].bytes)
    largest = by_size[: len(COLOURS)]
    names = [printable(file.columns[n].name[:LONGEST_NAME]) for n in largest]
    sizes = []
    for group in file.row_groups:
        named = [group.column_bytes[n] for n in largest]
        sizes.append([*named, group.bytes - sum(named)])
    return [*names, "other columns"], np.array(sizes)


def _boxes(starts: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
    """The corners of one part's box in each row group."""
    half = 0.42 if len(starts) < CROWDED_GROUPS else 0.5
    return [
        np.array([(start, y - half), (end, y - half), (end, y + half), (start, y + half)])
        for y, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]
