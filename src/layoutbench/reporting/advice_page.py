"""Advice as one HTML file. Like a report, it holds none of the table's values and no path."""

from markupsafe import Markup
from matplotlib import rc_context

from ..advisor import wording
from ..advisor.advice import Advice
from ..units import format_bytes, format_seconds
from .charts.canvas import STYLE, colour, inline_svg
from .charts.plots import plot_frontier
from .templating import render


def write_page(advice: Advice) -> None:
    frontier = Markup(_frontier(advice))  # matplotlib has escaped the text
    words = {"extremes": wording.extremes(advice), "latest": wording.latest(advice)}
    filters = {"bytes": format_bytes, "seconds": format_seconds, "change": wording.change}
    render("advice.html", advice.page, filters, advice=advice, frontier=frontier, **words)  # type: ignore[arg-type]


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
