"""`layoutbench advise`."""

from pathlib import Path
from typing import Annotated

import typer

from ... import api
from ...errors import UserError
from ..arguments import (
    HERE,
    Category,
    Csv,
    Data,
    Key,
    Link,
    Master,
    Measure,
    Name,
    Queries,
    Rows,
    Storage,
    Threads,
    Time,
    Workload,
    Workspace,
    table_options,
)
from ..progress import shown_progress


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
            with_=_joined_tables(with_ or []),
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
    from ..advice import print_json, print_text

    if json:
        print_json(advice)
    else:
        print_text(advice)


def _joined_tables(pairs: list[str]) -> dict[str, str]:
    tables: dict[str, str] = {}
    for name, _, path in (pair.partition("=") for pair in pairs):
        if tables.setdefault(name, path) != path:
            raise UserError(f"--with gives two tables the name {name!r}. Leave one out.")
    return tables
