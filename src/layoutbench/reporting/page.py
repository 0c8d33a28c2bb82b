"""The report: one HTML file that needs nothing else."""

import itertools
from pathlib import Path

from markupsafe import Markup

from ..results.comparison import compare_runs
from ..results.saved import Saved
from ..version import VERSION
from .captions import caption, label_names
from .charts import Chart
from .findings.claims import SOURCES
from .script_data import run_id, script_data
from .section import Section
from .templating import render
from .views import gather


def write_report(saved: Saved, path: Path) -> None:
    sections = list(map(Section.of, gather(saved.runs)))
    names = (f"c{number}" for number in itertools.count())

    def svg(chart: Chart) -> Markup:
        # Late: matplotlib is slow to import, and may not be needed.
        from .charts.drawing import draw

        return Markup(draw(chart, next(names)))  # it has escaped the text

    render(
        "page.html",
        path,
        {"svg": svg, "run_id": run_id},
        sections=sections,
        paired=[compare_runs(pair.a, pair.b) for pair in reversed(saved.paired)],
        data=script_data(sections),
        unreadable=saved.unreadable,
        has_asv_site=(path.parent / "asv" / "index.html").exists(),
        version=VERSION,
        sources=SOURCES,
        caption=caption,
        label_names=label_names,
    )
