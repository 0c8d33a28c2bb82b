"""Advice as one HTML file. Like a report, it holds none of the table's values and no path."""

from markupsafe import Markup
from matplotlib import rc_context

from .. import units
from ..files import write_text
from ..measure.estimates import CONFIDENCE
from ..reporting.charts.canvas import STYLE, colour, inline_svg
from ..reporting.charts.plots import plot_frontier
from ..reporting.names import display
from ..reporting.templating import templates
from . import wording
from .advice import Advice


def write_page(advice: Advice, queries: list[str]) -> None:
    environment = templates()
    environment.filters.update(
        display=display,
        bytes=units.format_bytes,
        seconds=units.format_seconds,
        change=wording.change,
    )
    page = environment.get_template("advice.html").render(
        advice=advice,
        queries=queries,
        extremes=wording.extremes(advice),
        latest=wording.latest(advice),
        confidence=CONFIDENCE,
        frontier=Markup(_frontier(advice)),  # matplotlib has escaped the text
    )
    write_text(advice.page, page)


def _frontier(advice: Advice) -> str:
    named = {"before": advice.before, "best found" if advice.keep else "advised": advice.after}
    named |= {default.label.removesuffix(" default"): default for default in advice.defaults}
    with rc_context(STYLE):
        axes = plot_frontier(
            {label: (found.bytes, found.seconds.value) for label, found in named.items()},
            {label: (found.seconds.low, found.seconds.high) for label, found in named.items()},
            colour("pyarrow"),
            unnamed=[(candidate.bytes, candidate.seconds) for candidate in advice.candidates],
        )
        return inline_svg(axes, "frontier")
