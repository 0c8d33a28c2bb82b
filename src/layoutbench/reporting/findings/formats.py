"""CSV against Parquet."""

from ..charts import Bars
from ..grid import SuiteResults
from ..names import display
from .finding import (
    Answer,
    across_engines,
    claim,
    faster,
    finding,
    seconds,
    size,
    smaller,
    uncalibrated,
)


@finding("Mean of a column: CSV or Parquet?", headline=True)
def mean(results: SuiteResults) -> Answer:
    times = results["time_mean"].only("csv", "parquet")
    csv, parquet = times["csv", "polars"], times["parquet", "polars"]
    return Answer(
        f"Averaging one column from Parquet was {faster(parquet, csv)} from CSV in Polars: "
        f"{seconds(parquet)} against {seconds(csv)}.",
        [Bars("Time to average one column", times)],
        [claim("A", "Parquet is 27× faster: 7 ms against under 0.2 s.", more=csv, less=parquet)],
    )


@finding("Does the format or the library matter more?")
def format_or_library(results: SuiteResults) -> Answer:
    times = results["time_mean"].only("csv", "parquet").flipped()
    csv, parquet = times.of("csv"), times.of("parquet")
    best, worst, slowest_parquet = csv.least(), csv.greatest(), parquet.greatest()
    return Answer(
        f"On CSV, {display(best)} was {faster(csv[best], csv[worst])} {display(worst)}. The "
        f"slowest engine on Parquet, {display(slowest_parquet)}, was "
        f"{faster(parquet[slowest_parquet], csv[best])} the fastest on CSV.",
        [Bars("Time to average one column", times)],
        [
            claim(
                "A",
                "On CSV, DuckDB needs over 3× Polars’ time.",
                more=csv["duckdb"],
                less=csv["polars"],
            ),
            claim(
                "A",
                "On CSV, pandas needs over 10× Polars’ time.",
                more=csv["pandas"],
                less=csv["polars"],
            ),
            claim(
                "A",
                "pandas on Parquet is 7× faster than Polars on CSV.",
                more=csv["polars"],
                less=parquet["pandas"],
            ),
        ],
    )


@finding("How much smaller is Parquet?", headline=True)
def file_size(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"].only("csv", "csv.zst", "parquet")
    csv, parquet = sizes["csv"], sizes["parquet"]
    return Answer(
        f"The Parquet file was {smaller(parquet, csv)} the CSV: {size(parquet)} against {size(csv)}.",
        [Bars("File size", sizes)],
        [
            uncalibrated(
                results, claim("A", "158 MB against nearly 1 GB.", more=csv, less=parquet)
            ),
            uncalibrated(results, claim("B", "75 MiB against 470 MiB.", more=csv, less=parquet)),
        ],
    )


@finding("Would compressing the CSV do as well?")
def compressed_csv(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    times = results["time_mean"].only("csv", "csv.zst", "parquet")
    return Answer(
        f"With zstd, the CSV was {smaller(sizes['csv.zst'], sizes['parquet'])} Parquet. Averaging "
        f"a column from it was {across_engines(times, 'csv.zst', 'csv', 'from plain CSV')}.",
        [Bars("Time to average one column", times)],
        [
            claim(
                "A",
                "It is still larger than Parquet: 188 MB against 158.",
                more=sizes["csv.zst"],
                less=sizes["parquet"],
            ),
            claim(
                "A",
                "It reads 5× slower than plain CSV.",
                more=times["csv.zst", "polars"],
                less=times["csv", "polars"],
            ),
        ],
    )
