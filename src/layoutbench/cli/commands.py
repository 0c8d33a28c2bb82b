"""One function a command. What they print is imported late, to keep `--help` quick."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated, Literal

import typer

from .. import api
from ..data.sources import DEFAULT_DATA
from ..measure.verdicts import ROUGHLY
from ..units import format_bytes
from ..version import VERSION
from .arguments import (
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
from .progress import shown_progress

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def layoutbench(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure what a table's storage layout costs, on your machine and on your data."""


@app.command()
def fetch(
    data: Data,
    accept_changed: Annotated[
        bool, typer.Option("--accept-changed", help="Accept files whose checksum has changed.")
    ] = False,
    rows: Rows = None,
    time: Time = None,
    measure: Measure = None,
    key: Key = None,
    category: Category = None,
    csv: Csv = None,
    workspace: Workspace = HERE,
) -> None:
    """Download, generate or read DATA, and print the prepared table's path."""
    with shown_progress() as progress:
        dataset = api.fetch(
            data,
            workspace=workspace,
            accept_changed=accept_changed,
            progress=progress,
            **table_options(rows, time, measure, key, category, csv),
        )
    print(dataset.describe(), file=sys.stderr)
    print(dataset.path)


@app.command()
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
    from .summary import print_summary

    print_summary(result)
    raise typer.Exit(1 if result.broken else 0)


@app.command()
def report(
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    workspace: Workspace = HERE,
) -> None:
    """Rebuild reports/index.html from results/."""
    path = api.report(workspace=workspace)
    print(path)
    if open_it and not webbrowser.open(path.as_uri()):
        print("No browser was found. Open that file in one.", file=sys.stderr)


@app.command()
def export(format: Literal["csv", "json"] = "csv", workspace: Workspace = HERE) -> None:
    """Print every saved result, one row a case."""
    from ..results.export import write_csv, write_json

    write = write_json if format == "json" else write_csv
    write(api.export(workspace=workspace), sys.stdout)


@app.command()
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
    from . import comparison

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


@app.command()
def inspect(
    file: Annotated[
        Path, typer.Argument(metavar="PATH", help="A Parquet file, or a folder of them.")
    ],
    where: Annotated[
        str | None,
        typer.Option(metavar="EXPR", help="Show which row groups this SQL filter skips."),
    ] = None,
    pages: Annotated[bool, typer.Option("--pages", help="List the page headers.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", dir_okay=False, help="Write a page with a map.")
    ] = None,
    workspace: Annotated[Path, typer.Option(hidden=True)] = HERE,  # every command takes it
) -> None:
    """Explain Parquet files without reading their data."""
    from .inspection import print_json, print_text

    inspection = api.inspect(file, where=where, pages=pages, html=html)
    if json:
        print_json(inspection, file)
    elif html:
        print(html)
    else:
        print_text(inspection, file)


@app.command()
def advise(
    data: Data,
    query: Queries = None,
    workload: Workload = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What the queries call DATA, if that isn't clear."),
    ] = None,
    with_: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="NAME=PATH", help="A table that they join; may be repeated."
        ),
    ] = None,
    dialect: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Their SQL, such as spark, trino or snowflake."),
    ] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="duckdb, polars, pyarrow, datafusion or spark; may be repeated."
        ),
    ] = None,
    link: Link = None,
    storage: Storage = None,
    master: Master = None,
    goal: Annotated[
        str, typer.Option(metavar="balanced|speed|size", help="balanced: faster, and no larger.")
    ] = "balanced",
    readers: Annotated[
        str, typer.Option(metavar="common|latest", help="latest: encodings that old readers lack.")
    ] = "common",
    keep_order: Annotated[bool, typer.Option("--keep-order", help="Don't sort the rows.")] = False,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="By default 20 to 57, and more past 2 million rows."),
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="OUT.json", help="Save the plan here, not in reports/.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the page here, not in reports/.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the advice as JSON.")] = False,
    name: Name = "",
    threads: Threads = None,
    rows: Rows = None,
    time: Time = None,
    measure: Measure = None,
    key: Key = None,
    category: Category = None,
    csv: Csv = None,
    workspace: Workspace = HERE,
) -> None:
    """Find the best layout for your queries, by timing."""
    with shown_progress() as progress:
        advice = api.advise(
            data,
            queries=query or (),
            workload=workload,
            table=table,
            with_={name: path for name, _, path in (pair.partition("=") for pair in with_ or ())},
            dialect=dialect,
            engines=engine or (),
            link=link,
            storage=storage,
            master=master,
            goal=goal,
            readers=readers,
            keep_order=keep_order,
            budget=budget,
            plan=plan,
            html=html,
            name=name,
            threads=threads,
            workspace=workspace,
            progress=progress,
            **table_options(rows, time, measure, key, category, csv),
        )
    from .advice import print_json, print_text

    if json:
        print_json(advice)
    else:
        print_text(advice)


@app.command()
def rewrite(
    data: Data,
    out: Annotated[
        str,
        typer.Argument(
            metavar="OUT", help="A Parquet file, or a folder for a folder; perhaps s3://BUCKET/KEY."
        ),
    ],
    plan: Annotated[Path | None, typer.Option(metavar="PLAN.json", help="From `advise`.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT if it exists.")] = False,
    scheduler: Scheduler = None,
    csv: Csv = None,
    workspace: Workspace = HERE,
) -> None:
    """Write DATA as Parquet in a plan's layout, and verify that nothing is lost."""
    with shown_progress() as progress:
        done = api.rewrite(
            data,
            out,
            plan=plan,
            force=force,
            scheduler=scheduler,
            csv=csv or (),
            workspace=workspace,
            progress=progress,
        )
    sizes = f"{format_bytes(done.bytes)}, from {format_bytes(done.bytes_before)}"
    print(f"Wrote and verified {done.rows:,} rows: {sizes}.", file=sys.stderr)
    print(done.path)


@app.command()
def clean(workspace: Workspace = HERE) -> None:
    """Delete derived files; keep downloads and results."""
    print(f"Freed {format_bytes(api.clean(workspace=workspace))}.")
