"""Draw the README's chart from the examples: `python scripts/headline_chart.py`."""

from pathlib import Path

from layoutbench.reporting.charts.drawing import draw_alone
from layoutbench.reporting.findings import answer_all
from layoutbench.results.saved import read_results

EXAMPLES = Path(__file__).parents[1] / "examples"

run = next(run for run in read_results(EXAMPLES / "results").runs if run.dataset.synthetic)
chart = next(answer_all([run])).answer.charts[0]
caption = (
    f"{run.dataset.label}, {run.dataset.rows:,} rows; {run.machine['cpu']}, {run.threads} threads"
)
draw_alone(chart, caption, EXAMPLES / "headline.svg")
