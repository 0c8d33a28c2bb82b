"""The commands that take in, explain or write one table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ... import api
from ...units import format_bytes
from ..arguments import (
    HERE,
    Category,
    Csv,
    Data,
    Key,
    Measure,
    Rows,
    Scheduler,
    Time,
    Workspace,
    table_options,
)
from ..progress import shown_progress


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
    from ..inspection import print_json, print_text

    inspection = api.inspect(file, where=where, pages=pages, html=html)
    if json:
        print_json(inspection, file)
    elif html:
        print(html)
    else:
        print_text(inspection, file)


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
