"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..data.sources import FORMS

HERE = Path()
Data = Annotated[str, typer.Argument(metavar="DATA", help=f"{FORMS}.")]
Workspace = Annotated[
    Path,
    typer.Option(metavar="DIR", file_okay=False, help="Holds datasets/, results/ and reports/."),
]
Queries = Annotated[
    list[str] | None, typer.Option(metavar="SQL", help="A query on t; may be repeated.")
]
Workload = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A .sql file, or a query log as .csv or .jsonl.")
]
Threads = Annotated[
    int | None, typer.Option(metavar="N", help="Threads for each engine; all cores by default.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="tcp://HOST:PORT", help="An existing Dask cluster.")
]
Master = Annotated[
    str | None, typer.Option(metavar="spark://HOST:PORT", help="An existing Spark cluster.")
]
Storage = Annotated[
    str | None,
    typer.Option(metavar="s3://BUCKET/PREFIX", help="Upload the files there, and time them there."),
]
Link = Annotated[
    str | None,
    typer.Option(
        metavar="s3|30ms,80MB/s", help="Simulate object storage with this delay and rate."
    ),
]
Rows = Annotated[int | None, typer.Option(metavar="N", help="Take only the first N rows.")]
Time = Annotated[str | None, typer.Option(metavar="COLUMN", help="For range filters and sorting.")]
Measure = Annotated[str | None, typer.Option(metavar="COLUMN", help="The numbers to average.")]
Key = Annotated[str | None, typer.Option(metavar="COLUMN", help="For equality filters.")]
Category = Annotated[str | None, typer.Option(metavar="COLUMN", help="To group by.")]
Csv = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Settle what a CSV file leaves open; may be repeated."),
]
Suites = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Only this suite, perhaps from ./benchmarks; may be repeated."
    ),
]
Only = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Only the cases whose name or labels match.")
]
Machine = Annotated[
    str | None, typer.Option(metavar="NAME", help="By default, made from the hardware.")
]
Name = Annotated[
    str, typer.Option(metavar="TEXT", show_default=False, help="What reports call the table.")
]
Precision = Annotated[
    float | None,
    typer.Option(metavar="PERCENT", help="More rounds, until ratios are this tight."),
]


def table_options(
    rows: Rows, time: Time, measure: Measure, key: Key, category: Category, csv: Csv
) -> dict[str, Any]:
    named = {"time": time, "measure": measure, "key": key, "category": category}
    roles = {role: column for role, column in named.items() if column is not None}
    return {"rows": rows, "roles": roles, "csv": csv or ()}
