"""The report: one HTML file that needs nothing else."""

import io
import itertools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ..results import export
from ..results.comparison import compare_runs
from ..results.saved import Saved
from ..version import VERSION
from . import side_by_side
from .charts import Chart, Trend
from .findings import SOURCES, Answered, answer_all
from .history import History, history_of
from .templating import render
from .views import View, gather


@dataclass(frozen=True)
class Section:
    view: View
    findings: list[Answered]
    history: History
    rows: list[export.Row]

    @property
    def trend(self) -> Trend:
        history = self.history
        return Trend(
            "Each engine’s times since the first run (geometric mean); dotted lines mark steps",
            [run.revision for run in history.runs],
            history.index,
            [step.position for step in history.steps],
        )


def write_report(saved: Saved, path: Path) -> None:
    views = gather(saved.runs)
    sections = [
        Section(view, list(answer_all(view.by_merit)), history_of(view), _rows(view))
        for view in views
    ]
    by_dataset = defaultdict(list)
    for view in views:
        by_dataset[view.latest.dataset.id].append(view)
    names = (f"c{number}" for number in itertools.count())

    def svg(chart: Chart) -> Markup:
        from .charts.drawing import (
            draw,  # late: matplotlib is slow to import, and may not be needed
        )

        return Markup(draw(chart, next(names)))  # it has escaped the text

    render(
        "page.html",
        path,
        {"svg": svg},
        sections=sections,
        overall={
            dataset: (group[0].latest, side_by_side.overall(group))
            for dataset, group in by_dataset.items()
            if len(group) > 1
        },
        paired=[compare_runs(pair.a, pair.b) for pair in reversed(saved.paired)],
        data=_script_data(sections),
        unreadable=saved.unreadable,
        has_asv_site=(path.parent / "asv" / "index.html").exists(),
        version=VERSION,
        sources=SOURCES,
    )


def _rows(view: View) -> list[export.Row]:
    """Each case's row names the run that it really came from."""
    missing = {case.key for case in view.current.cases}
    rows = []
    for run in view.by_merit:
        if keys := missing & {case.key for case in run.cases}:
            pairs = zip(run.cases, export.rows_of(run), strict=True)
            rows += [row for case, row in pairs if case.key in keys]
            missing -= keys
    return rows


def _script_data(sections: list[Section]) -> dict[str, Any]:
    cases = {case.key: case for section in sections for case in section.view.current.cases}
    numbers = {key: number for number, key in enumerate(cases)}

    def describe(section: Section) -> dict[str, Any]:
        view, table = section.view, io.StringIO()
        export.write_csv(section.rows, table)
        runs = section.history.runs
        return {
            "machine": view.machine,
            "dataset": view.latest.dataset.id,
            "datasetName": f"{view.latest.dataset.label} ({view.latest.dataset.rows:,} rows)",
            "csv": table.getvalue(),
            "values": {numbers[case.key]: [case.value, case.shown] for case in view.current.cases},
            "history": [
                [run.revision, run.finished[:10], {numbers[c.key]: c.shown for c in run.cases}]
                for run in (runs if len(runs) > 1 else [])
            ],
        }

    return {
        "cases": [
            [f"{case.suite} {case.benchmark}", list(case.params.items())] for case in cases.values()
        ],
        "views": list(map(describe, sections)),
        "pairs": side_by_side.pairs([section.view for section in sections], numbers),
    }
