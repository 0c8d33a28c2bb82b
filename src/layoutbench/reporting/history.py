"""How one view's results moved over commits and library versions."""

import itertools
from dataclasses import dataclass

from ..results.comparison import Change, Comparison, compare_runs
from ..results.records import Run
from .views import View

# A step is a change that is still past this ratio after allowing for the number of cases.
STEP = 1.1


@dataclass(frozen=True)
class Step:
    position: int  # of the later run
    comparison: Comparison

    @property
    def engines(self) -> list[Change]:
        return [mean for mean in self.comparison.overall if mean.verdict in ("better", "worse")]

    @property
    def size(self) -> float:
        return max((mean.size for mean in self.comparison.overall), default=1)


@dataclass(frozen=True)
class History:
    runs: list[Run]
    index: dict[str, list[float]]  # by engine: its times' geometric mean, from 1 at the first run
    steps: list[Step]


def history_of(view: View) -> History:
    latest = view.latest
    alike = [r for r in view.by_merit if (r.quick, r.launcher) == (latest.quick, latest.launcher)]
    runs = alike[::-1]
    engines = dict.fromkeys(case.engine for case in view.current.cases if case.engine)
    index = {engine: [1.0] for engine in engines}
    steps = []
    for position, (before, after) in enumerate(itertools.pairwise(runs), 1):
        comparison = compare_runs(before, after, STEP)
        moved = {m.params["engine"]: m.ratio for m in comparison.overall}
        for engine, values in index.items():
            # Chained from run to run, so that cases that come or go don't move it.
            values.append(values[-1] * (moved.get(engine) or 1))
        libraries_moved = before.libraries != after.libraries or before.python != after.python
        if comparison.significant or libraries_moved:
            steps.append(Step(position, comparison))
    return History(runs, index, steps)
