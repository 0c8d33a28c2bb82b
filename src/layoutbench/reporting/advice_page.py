"""Advice as one HTML file. Like a report, it holds none of the table's values and no path."""

from markupsafe import Markup
from matplotlib import rc_context

from .. import units
from ..advisor import wording
from ..advisor.advice import Advice
from ..libraries import display
from ..measure.estimates import CONFIDENCE
from ..storage.files import write_text
from .charts.canvas import STYLE, colour, inline_svg
from .charts.plots import plot_frontier
from .templating import templates


def write_page(advice: Advice) -> None:
    environment = templates()
    environment.filters.update(
        display=display,
        bytes=units.format_bytes,
        seconds=units.format_seconds,
        change=wording.change,
    )
    page = environment.get_template("advice.html").render(
        advice=advice,
        queries=advice.masked_workload,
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
