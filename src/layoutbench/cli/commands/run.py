"""`layoutbench run`."""

import sys
from typing import Annotated

import typer

from ... import api
from ...data.sources import DEFAULT_DATA
from ..arguments import (
    HERE,
    Category,
    Csv,
    Data,
    Key,
    Link,
    Machine,
    Master,
    Measure,
    Name,
    Only,
    Precision,
    Queries,
    Rows,
    Scheduler,
    Storage,
    Suites,
    Threads,
    Time,
    Workload,
    Workspace,
    table_options,
)
from ..progress import shown_progress


def run(
    data: Data = DEFAULT_DATA,
    suite: Suites = None,
    query: Queries = None,
    workload: Workload = None,
    only: Only = None,
    quick: Annotated[bool, typer.Option("--quick", help="One round: rough times.")] = False,
    precision: Precision = None,
    threads: Threads = None,
    machine: Machine = None,
    name: Name = "",
    isolate: Annotated[
        bool, typer.Option("--isolate", help="A process for each case, as in stock asv.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue a run cut short.")] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=1, help="For each case; 60 a million rows by default."),
    ] = None,
    scheduler: Scheduler = None,
    master: Master = None,
    storage: Storage = None,
    link: Link = None,
    rows: Rows = None,
    time: Time = None,
    measure: Measure = None,
    key: Key = None,
    category: Category = None,
    csv: Csv = None,
    workspace: Workspace = HERE,
) -> None:
    """Run the suites, save the results and rebuild the report."""
    try:
        with shown_progress() as progress:
            result = api.run(
                data,
                suites=suite or (),
                queries=query or (),
                workload=workload,
                only=only,
                quick=quick,
                precision=precision,
                threads=threads,
                machine=machine,
                name=name,
                isolate=isolate,
                resume=resume,
                timeout=timeout,
                scheduler=scheduler,
                master=master,
                storage=storage,
                link=link,
                workspace=workspace,
                progress=progress,
                **table_options(rows, time, measure, key, category, csv),
            )
    except KeyboardInterrupt:
        print("Interrupted. Add --resume to the same command to continue.", file=sys.stderr)
        raise
    from ..summary import print_summary

    print_summary(result)
    raise typer.Exit(1 if result.broken else 0)
