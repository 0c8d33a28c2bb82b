"""An inspection as one HTML file, with a map."""

from pathlib import Path

from markupsafe import Markup
from matplotlib import rc_context

from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import overview, tables
from .charts.canvas import STYLE, inline_svg
from .charts.file_map import plot_map
from .templating import render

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
    with rc_context(STYLE):
        return inline_svg(plot_map(file), "map")
