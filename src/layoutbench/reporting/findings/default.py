"""For a suite that has no finding of its own: a chart of each benchmark."""

from collections.abc import Iterator

from ...libraries import display
from ...units import format_value
from ..charts import Bars
from ..grid import Grid, Labels, SuiteResults
from .finding import Answer, Finding
from .wording import listed


def default_finding(suite: str) -> Finding:
    return Finding(f"What did the suite {suite} measure?", every_benchmark, suite)


def every_benchmark(results: SuiteResults) -> Answer:
    grids = {name: results[name] for name in results.benchmarks}
    sentences = [f"{name}: {_span(grid)}." for name, grid in grids.items()]
    charts = [chart for name, grid in grids.items() for chart in _charts(name, grid)]
    return Answer(" ".join(sentences), charts, [])


def _span(grid: Grid) -> str:
    """From the least value to the greatest."""

    def described(key: Labels) -> str:
        value = format_value(grid[key].value, grid.unit)
        return f"{value} ({listed(key)})" if key else value

    ranked = sorted(grid.values, key=lambda key: grid[key].value)
    ends = dict.fromkeys(ranked[:1] + ranked[-1:])
    return " to ".join(map(described, ends)) or "no value"


def _charts(title: str, grid: Grid) -> Iterator[Bars]:
    """Bars have one axis or two."""
    if grid.axes[2:]:
        for label in grid.labels(-1):
            yield from _charts(f"{title}, {display(label)}", grid.of(label))
    elif grid.values:
        yield Bars(title, grid if grid.axes else Grid.stack("", {"value": grid}))
