"""An inspection as one HTML file, with a map."""

from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import overview, tables
from .charts.canvas import INK, NEUTRAL, STYLE, inline_svg, new_axes, show_unit
from .templating import render

COLOURS = ("#2f8fd0", "#d55e00", "#e6b000", "#009e73", "#cc79a7")
MOST_GROUPS = 1_000


def write_page(file: Inspection, path: Path) -> None:
    render(
        "inspection.html",
        path,
        {},
        file=file,
        overview=overview(file),
        where=where_summary(file) if file.where else None,
        remarks=list(remarks(file, Path(file.file))),
        tables=tables(file, MOST_GROUPS),
        map=Markup(_map(file)) if file.row_groups else None,  # matplotlib has escaped the text
    )


def _map(file: Inspection) -> str:
    """A bar for each row group, split into the largest columns."""
    largest = sorted(range(len(file.columns)), key=lambda n: -file.columns[n].bytes)[: len(COLOURS)]
    sizes = np.array([[*(g.column_bytes[n] for n in largest), g.bytes] for g in file.row_groups])
    sizes[:, -1] -= sizes[:, :-1].sum(axis=1)
    ends = sizes.cumsum(axis=1)
    ruled_out = set(file.where.ruled_out if file.where else ())
    alphas = [0.2 if number in ruled_out else 1 for number in range(len(sizes))]
    names = [*(file.columns[n].name[:26] for n in largest), "other columns"]
    half = 0.42 if len(sizes) < 80 else 0.5
    with rc_context(STYLE):
        axes = new_axes(min(20 * len(sizes) + 10, 420), left=72, right=44, top=62, bottom=24)
        handles = []
        for part, (name, colour) in enumerate(
            zip(names, [*COLOURS[: len(largest)], NEUTRAL], strict=True)
        ):
            boxes = [
                [(start, y - half), (end, y - half), (end, y + half), (start, y + half)]
                for y, (start, end) in enumerate(
                    zip(ends[:, part] - sizes[:, part], ends[:, part], strict=True)
                )
            ]
            axes.add_collection(
                PolyCollection(list(np.array(boxes)), facecolors=colour, alpha=alphas, linewidths=0)
            )
            handles += [Patch(color=colour, label=name.lstrip("_"))] * bool(sizes[:, part].any())
        axes.set(xlim=(0, ends.max() or 1), ylim=(len(sizes) - 0.4, -0.6))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter("group {x:.0f}")
        if kept := file.where and file.where.kept:
            marks = [ends.max() * 1.04] * len(kept), kept
            axes.plot(*marks, "<", color=INK, markersize=5, clip_on=False)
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
        return inline_svg(axes, "map")
