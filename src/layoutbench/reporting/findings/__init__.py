"""Findings: questions answered from saved results, a module for each suite."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...measure.estimates import Estimate
from ...results.records import Run
from ..charts import Gains
from ..grid import Grid, NotRun, NoValue, SuiteResults
from . import (
    cluster,
    codecs,
    databases,
    encodings,
    formats,
    loader,
    nested,
    pages,
    queries,
    remote,
    row_groups,
    small_files,
    sorting,
    spark,
    table_formats,
    type_inference,
    updates,
    writers,
)
from .default import default_finding
from .finding import Answer, Finding

MODULES = (
    *(queries, formats, codecs, sorting, row_groups, small_files, databases, encodings, pages),
    *(writers, type_inference, nested, updates, table_formats, loader, cluster, spark, remote),
)
FINDINGS = [f for module in MODULES for f in vars(module).values() if isinstance(f, Finding)]
SOURCES = {
    "A": "“Why .parquet dominates modern data engineering”, a video by Python In Production "
    "(2026), on about ten million yellow-taxi trips",
    "B": "“What Is A Parquet File?”, a blog post, on a month of taxi trips and generated columns",
    "C": "“Row Groups and Pages”, a book section, on 100,000 generated orders",
    "D": "an interview-style note on how Parquet is organised, without timings",
    "E": "Coiled’s post on Parquet with Dask, on 662 million generated rows and five nodes",
    "F": "the description of the vortex-data package, 0.97, which names no data",
    "G": "the description of the lance crate, which names no data",
}


@dataclass(frozen=True)
class Answered:
    finding: Finding
    run: Run
    answer: Answer
    numbers: dict[str, Grid]

    @property
    def link(self) -> str | None:
        return next(filter(None, (grid.table.get("link") for grid in self.numbers.values())), None)

    @property
    def caveat(self) -> str:
        """Says so if its cases ran on a slice of the table, or over a simulated link."""
        tables = [grid.table for grid in self.numbers.values() if "generated" not in grid.table]
        whole = self.run.dataset.rows
        rows = {table.get("rows", whole) for table in tables}
        slices = " or ".join(f"{count:,}" for count in sorted(rows - {whole}))
        sliced = slices and f"{'Partly on' if whole in rows else 'On'} the first {slices} rows."
        return f"{sliced} Simulated: {self.link}.".strip() if self.link else sliced

    @property
    def command(self) -> str:
        run = self.run
        options = f" --machine {shlex.quote(run.machine_name)}"
        options += " --quick" * run.quick + " --isolate" * (run.launcher == "isolate")
        options += f" --threads {run.threads}" * (str(run.threads) != run.machine["num_cpu"])
        if self.finding.suite == "queries":
            options += " --workload FILE.sql"
        if self.finding.suite == "cluster":
            options += " --scheduler ADDRESS" * (run.cluster.get("kind") == "existing")
            options += " --storage URL" * (run.cluster.get("storage") == "S3")
        if self.finding.suite == "remote":
            options += f" --link {self.link}" if self.link else " --storage URL"
        if any("executors" in grid.table for grid in self.numbers.values()):
            options += " --master ADDRESS"
        return f"layoutbench run {run.dataset.data} --suite {self.finding.suite}{options}"


def answer_all(runs: Sequence[Run]) -> Iterator[Answered]:
    """Each finding rests on one run: the first that holds its cases."""
    own = {case.suite for run in runs for case in run.cases} - {found.suite for found in FINDINGS}
    for finding in (*map(default_finding, sorted(own)), *FINDINGS):
        for run in runs:
            results = SuiteResults(run, finding.suite)
            try:
                answer = finding.answer(results)
            except NotRun:
                continue
            except NoValue as cause:
                answer = Answer(f"No answer: {cause}", [], [])
            yield Answered(finding, run, answer, results.used)
            break


def overview(answers: Sequence[Answered]) -> Gains | None:
    """Every choice that gains something, in one picture."""
    gains = {
        f"{answered.finding.chooses}\n{choice.best[0]} over {choice.rival}": (
            Estimate(choice.gain.value) if choice.rough else choice.gain
        )
        for answered in answers
        if (choice := answered.answer.choice) and choice.rival
    }
    return (
        Gains("What each choice gains: in size for the codec, else in speed", gains)
        if gains
        else None
    )
