"""What the page's script needs to compare any two runs. Pairs are too many to work out here."""

import io
import itertools
import math
from collections.abc import Sequence
from typing import Any

from .. import units
from ..libraries import ENGINES, display
from ..measure import verdicts
from ..measure.estimates import student
from ..naming import short_hash
from ..results import export, ratios
from ..results.comparison import NEUTRAL_UNITS, conditions
from ..results.records import CaseKey, CaseRecord, Run
from .captions import caption, label_names
from .rankings import clear_wins, contests, reversed_contests
from .section import Section

MOST_FREEDOM = 100  # past which Student's t nears its limit as 1 / freedom does


def run_id(run: Run) -> str:
    return short_hash(conditions(run), run.dataset.id, run.finished)


def script_data(sections: Sequence[Section]) -> dict[str, Any]:
    runs = [run for section in sections for run in section.view.runs]
    cases = {case.key: case for run in runs for case in run.cases}
    simulated = {case.key for run in runs for case in run.cases if case.simulated}
    numbers = {key: number for number, key in enumerate(cases)}
    return {
        "cases": [_case(case, key in simulated) for key, case in cases.items()],
        "runs": {run_id(run): _run(run, numbers) for run in runs},
        "views": [_view(section, numbers) for section in sections],
        "reversed": _reversed_rankings([section.view.current for section in sections], numbers),
        "engines": {name: [e.label, e.style and e.style[0]] for name, e in ENGINES.items()},
        "scales": units.SCALES,
        "rule": {
            "sameWithin": verdicts.SAME_WITHIN,
            "negligible": verdicts.NEGLIGIBLE,
            "caution": verdicts.CAUTION,
            "leastShift": ratios.LEAST_SHIFT,
            "unknownShift": ratios.UNKNOWN_SHIFT,
            "mostShift": ratios.MOST_SHIFT,
            "witnesses": ratios.WITNESSES,
            "neutralUnits": NEUTRAL_UNITS,
            "student": [round(student(n), 4) for n in range(1, MOST_FREEDOM + 1)],
            "normal": student(math.inf),
        },
    }


def _case(case: CaseRecord, simulated: bool) -> dict[str, Any]:
    return {
        "suite": case.suite,
        "benchmark": case.benchmark,
        "caption": caption(case.suite, case.benchmark) + (", simulated" if simulated else ""),
        "labels": list(case.params.values()),
        "names": label_names(case.params),
        "unit": case.unit,
        "engine": case.engine,
    }


def _run(run: Run, numbers: dict[CaseKey, int]) -> dict[str, Any]:
    cells: list[object] = [0] * len(numbers)
    for case in run.cases:
        if case.status != "skipped":
            cells[numbers[case.key]] = _cell(case, run)
    table = run.dataset
    return {
        "machine": run.machine_name,
        "revision": run.revision,
        "finished": run.finished[:16].replace("T", " "),
        # Equal for runs that can be compared.
        "table": short_hash(
            table.id, table.content, table.rows, sorted(table.columns.items()), run.method
        ),
        "conditions": {display(name): value for name, value in conditions(run).items()},
        "warnings": run.warnings(),
        "quick": run.quick,
        "unsteadiness": ratios.unsteadiness(run),
        "cells": cells,
    }


def _cell(case: CaseRecord, run: Run) -> object:
    """A status, or the value, its variance and degrees of freedom, the rows of a slice, and a setting."""
    if not (estimate := run.estimates.get(case.key)):
        return case.status
    value = estimate.value if case.exact else float(f"{estimate.value:.5g}")
    variance = estimate.variance and float(f"{estimate.variance:.3g}")
    rows = case.details.get("rows", run.dataset.rows)
    freedom = round(min(estimate.freedom, MOST_FREEDOM))
    sliced = None if rows == run.dataset.rows else rows
    if case.setting:
        return [value, variance, freedom, sliced, case.setting]
    return [value, variance, freedom, sliced] if sliced else [value, variance, freedom]


def _view(section: Section, numbers: dict[CaseKey, int]) -> dict[str, Any]:
    view, dataset = section.view, section.view.latest.dataset
    return {
        "machine": view.machine,
        "dataset": dataset.id,
        "datasetName": f"{dataset.title}, {dataset.rows:,} rows",
        "latest": run_id(view.latest),
        "runs": list(map(run_id, view.runs)),
        "history": list(map(run_id, section.history.runs)),
        "current": _run(view.current, numbers),
        "choices": {
            answered.finding.chooses: choice.best
            for answered in section.findings
            if (choice := answered.answer.choice)
        },
        "rows": [
            numbers[row.suite, row.benchmark, tuple(row.params.items())] for row in section.rows
        ],
        "csv": _csv_records(section.rows),
    }


def _csv_records(rows: Sequence[export.Row]) -> list[str]:
    """The header, and then each row."""

    def text(rows: Sequence[export.Row]) -> str:
        stream = io.StringIO()
        export.write_csv(rows, stream)
        return stream.getvalue()

    header = text([])
    return [header, *(text([row]).removeprefix(header) for row in rows)]


def _reversed_rankings(runs: list[Run], numbers: dict[CaseKey, int]) -> dict[str, Any]:
    """For each pair of views, the contests in which two choices clearly trade places."""
    wins = list(map(clear_wins, runs)) if runs[1:] else []
    entrants = list(map(contests, runs))
    return {
        f"{i} {j}": [
            [numbers[key] for key in entrants[i][contest]]
            for contest in sorted(reversed_contests(wins[i], wins[j]))
        ]
        for (i, a), (j, b) in itertools.combinations(enumerate(runs), 2)
        if a.comparable(b)
    }
