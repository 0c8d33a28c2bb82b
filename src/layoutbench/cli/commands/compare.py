"""`layoutbench compare`."""

from typing import Annotated

import typer

from ... import api
from ...measure.verdicts import ROUGHLY
from ..arguments import (
    HERE,
    Category,
    Csv,
    Key,
    Machine,
    Measure,
    Name,
    Only,
    Precision,
    Rows,
    Suites,
    Threads,
    Time,
    Workspace,
    table_options,
)
from ..progress import shown_progress


def compare(
    a: Annotated[
        str,
        typer.Argument(
            metavar="A",
            help="A commit, `dirty` or LIBRARY=VERSION; without --run, also a machine or a folder.",
        ),
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="Likewise. Ratios are B over A.")],
    run: Annotated[
        bool, typer.Option("--run", help="Build both sides, and time them in turn.")
    ] = False,
    threshold: Annotated[
        float, typer.Option(metavar="RATIO", help="Exit 1 past this slowdown, on one machine.")
    ] = ROUGHLY,
    every_case: Annotated[bool, typer.Option("--all", help="List unchanged cases too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print every case as JSON.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="For a CI summary.")] = False,
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="DATA", help="With --run, like the options below."),
    ] = None,
    suite: Suites = None,
    only: Only = None,
    precision: Precision = None,
    threads: Threads = None,
    machine: Machine = None,
    name: Name = "",
    rows: Rows = None,
    time: Time = None,
    measure: Measure = None,
    key: Key = None,
    category: Category = None,
    csv: Csv = None,
    workspace: Workspace = HERE,
) -> None:
    """Compare two commits, library versions or machines, case by case."""
    from .. import comparison

    with shown_progress() as progress:
        comparisons = api.compare(
            a,
            b,
            threshold=threshold,
            run=run,
            data=data,
            suites=suite or (),
            only=only,
            precision=precision,
            threads=threads,
            machine=machine,
            name=name,
            workspace=workspace,
            progress=progress,
            **table_options(rows, time, measure, key, category, csv),
        )
    if json:
        comparison.print_json(comparisons)
    else:
        for compared in comparisons:
            comparison.print_table(compared, threshold, every_case=every_case, markdown=markdown)
    raise typer.Exit(1 if any(compared.regressions for compared in comparisons) else 0)
