"""Machines against each other, on one dataset."""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ..measure.estimates import Estimate, geometric_mean
from ..results.comparison import compare_runs
from ..results.records import CaseKey, CaseRecord
from .charts import Bars
from .grid import Grid
from .rankings import clear_wins, contests, reversed_contests
from .views import View


def pairs(views: list[View], numbers: dict[CaseKey, int]) -> dict[str, Any]:
    """For the page's script: each pair of views that can be compared, the earlier one first."""
    wins = [clear_wins(view.current) for view in views] if len(views) > 1 else []
    found = {}
    for (i, a), (j, b) in itertools.combinations(enumerate(views), 2):
        if not a.current.comparable(b.current):
            continue
        comparison = compare_runs(a.current, b.current)
        entrants = contests(a.current)
        found[f"{i} {j}"] = {
            "differences": comparison.differences,
            "ratios": {
                numbers[c.key]: [
                    c.verdict,
                    *(x and float(f"{x:.4g}") for x in (c.ratio, c.low, c.high)),
                ]
                for c in comparison.changes
                if c.ratio
            },
            "reversed": [
                [contest[2], [numbers[key] for key in entrants[contest]]]
                for contest in sorted(reversed_contests(wins[i], wins[j]))
            ],
        }
    return found


def overall(views: list[View]) -> Bars | None:
    """Each machine's geometric mean time in each engine, over the cases that all of them timed.
    It has no interval: no run shows how far another on the same machine would differ."""
    timed = [{c.key: c for c in view.current.cases if c.engine and c.value} for view in views]
    by_engine = defaultdict(list)
    for key, case in timed[0].items():
        if all(key in cases and case.same_rows(cases[key]) for cases in timed):
            by_engine[str(case.engine)].append(key)
    cases: dict[tuple[str, ...], CaseRecord] = {}
    values: dict[tuple[str, ...], Estimate] = {}
    for (engine, keys), (view, records) in itertools.product(
        by_engine.items(), zip(views, timed, strict=True)
    ):
        cases[view.machine, engine] = replace(records[keys[0]], details={})
        values[view.machine, engine] = Estimate(
            geometric_mean([view.current.estimates[key] for key in keys]).value
        )
    grid = Grid(("machine", "engine"), "seconds", cases, values)
    title = "Geometric mean of the cases that every machine timed; compare within an engine"
    return Bars(title, grid) if values else None
