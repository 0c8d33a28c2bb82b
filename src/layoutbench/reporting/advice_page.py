"""Advice as one HTML file. Like a report, it holds none of the table's values and no path."""

from collections import Counter

from markupsafe import Markup
from matplotlib import rc_context

from ..advisor import wording
from ..advisor.advice import OUT, OUT_FOLDER, Advice
from ..naming import shell_command
from ..units import format_bytes, format_seconds
from .charts.canvas import INK, STYLE, inline_svg
from .charts.plots import plot_frontier
from .templating import render


def write_page(advice: Advice) -> None:
    left_out = Counter[str]()
    for found in advice.unusable:
        left_out[found.reason] += found.runs
    render(
        "advice.html",
        advice.page,
        {"bytes": format_bytes, "seconds": format_seconds, "change": wording.change},
        advice=advice,
        wording=wording,
        apply=_published_command(advice),
        left_out=left_out,
        frontier=Markup(_frontier(advice)),  # matplotlib has escaped the text
    )


def _published_command(advice: Advice) -> str:
    """Without the user's paths and CSV settings."""
    out = OUT_FOLDER if OUT_FOLDER in advice.command[3:4] else OUT
    if advice.command[:1] == ["python"]:
        return shell_command(["python", advice.code_path.name, "DATA", out])
    settings = ["--csv", "KEY=VALUE"] if "--csv" in advice.command else []
    return shell_command(
        ["layoutbench", "rewrite", "DATA", out, "--plan", advice.plan_path.name, *settings]
    )


def _frontier(advice: Advice) -> str:
    named = {"your file": advice.before, "best found" if advice.keep else "advised": advice.after}
    named |= {f"written by {file.label.removesuffix(' default')}": file for file in advice.defaults}
    with rc_context(STYLE):
        axes = plot_frontier(
            {label: (found.bytes, found.seconds.value) for label, found in named.items()},
            {label: (found.seconds.low, found.seconds.high) for label, found in named.items()},
            INK,
            unnamed=[(candidate.bytes, candidate.seconds) for candidate in advice.candidates],
        )
        return inline_svg(axes, "frontier")
