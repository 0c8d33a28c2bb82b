"""A finding with its answer, and what a reader needs to judge and to repeat it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from ...results.records import Run
from ..grid import Grid
from .finding import Answer, Finding
from .wording import sentences


@dataclass(frozen=True)
class Answered:
    finding: Finding
    run: Run
    answer: Answer
    numbers: dict[str, Grid]  # by benchmark: all that the answer looked at

    @property
    def link(self) -> str | None:
        return next(filter(None, (grid.table.get("link") for grid in self.numbers.values())), None)

    @property
    def caveat(self) -> str:
        """Says so if its cases ran on a slice of the table, or over a simulated link."""
        return sentences(self._slices(), f"Simulated: {self.link}." if self.link else "")

    @property
    def command(self) -> str:
        """The one that measures it again."""
        return " ".join(["layoutbench run", self.run.dataset.data, *self._options()])

    def _slices(self) -> str:
        tables = [grid.table for grid in self.numbers.values() if "generated" not in grid.table]
        whole = self.run.dataset.rows
        rows = {table.get("rows", whole) for table in tables}
        if rows <= {whole}:
            return ""
        slices = " or ".join(f"{count:,}" for count in sorted(rows - {whole}))
        return f"{'Partly on' if whole in rows else 'On'} the first {slices} rows."

    def _options(self) -> Iterator[str]:
        """Results hold no path or address, so those are left for the reader to fill in."""
        run, suite = self.run, self.finding.suite
        yield f"--suite {suite}"
        yield f"--machine {shlex.quote(run.machine_name)}"
        if run.quick:
            yield "--quick"
        if run.launcher == "isolate":
            yield "--isolate"
        if str(run.threads) != run.machine["num_cpu"]:
            yield f"--threads {run.threads}"
        if suite == "queries":
            yield "--workload FILE.sql"
        if suite == "cluster" and run.cluster.get("kind") == "existing":
            yield "--scheduler ADDRESS"
        if suite == "cluster" and run.cluster.get("storage") == "S3":
            yield "--storage URL"
        if suite == "remote":
            yield f"--link {self.link}" if self.link else "--storage URL"
        if any("executors" in grid.table for grid in self.numbers.values()):
            yield "--master ADDRESS"
