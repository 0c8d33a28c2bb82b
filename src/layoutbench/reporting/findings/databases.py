"""SQLite against DuckDB."""

from ..charts import Bars
from ..grid import SuiteResults
from .finding import Answer, alike, claim, faster, finding, seconds, size, smaller


@finding("Which database finds one row faster?", headline=True)
def lookup(results: SuiteResults) -> Answer:
    times = results["time_lookup"]
    sqlite, duckdb = times["sqlite"], times["duckdb"]
    return Answer(
        f"Finding a row by its number, SQLite was {faster(sqlite, duckdb)} DuckDB: "
        f"{seconds(sqlite)} against {seconds(duckdb)}.",
        [Bars("Time to fetch one row by its primary key", times)],
        [claim("A", "SQLite takes about 6 µs, and DuckDB 29× as long.", more=duckdb, less=sqlite)],
    )


@finding("Which database averages by month faster?", headline=True)
def mean_by_month(results: SuiteResults) -> Answer:
    times = results["time_mean_by_month"]
    every, one = times.of("all"), times.of("1")
    return Answer(
        f"For a mean by month, DuckDB was {faster(every['duckdb'], every['sqlite'])} SQLite. "
        f"On one thread it was {faster(one['duckdb'], one['sqlite'])} SQLite.",
        [Bars("Time to average a column by month", times)],
        [
            claim("A", "DuckDB is 49× faster.", more=every["sqlite"], less=every["duckdb"]),
            claim(
                "A", "On one core it is still 9× faster.", more=one["sqlite"], less=one["duckdb"]
            ),
        ],
    )


@finding("What does adding one row cost?")
def insert(results: SuiteResults) -> Answer:
    times = results["time_insert"]
    sqlite, rewrite = times["sqlite"], times["parquet rewrite"]
    return Answer(
        f"One insert, flushed to the disk, took {seconds(sqlite)} in SQLite: "
        f"{faster(sqlite, rewrite)} rewriting the Parquet file, and "
        f"{faster(sqlite, times['duckdb'])} in DuckDB.",
        [Bars("Time to add one row durably", times)],
        [
            claim(
                "A",
                "0.2 ms in SQLite, against about 2 s to rewrite Parquet.",
                more=rewrite,
                less=sqlite,
            )
        ],
    )


@finding("How large are the database files?")
def file_size(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    sqlite, duckdb = sizes["sqlite"], sizes["duckdb"]
    return Answer(
        f"SQLite’s file, {size(sqlite)}, was {smaller(sqlite, sizes['csv'])} the CSV. DuckDB’s, "
        f"with its index, was {smaller(duckdb, sqlite)} SQLite’s, and Parquet was "
        f"{smaller(sizes['parquet'], sqlite)} SQLite’s.",
        [Bars("File size", sizes)],
        [
            alike("A", "SQLite’s file is about the size of the CSV.", sqlite, sizes["csv"]),
            claim(
                "A",
                "The columnar file is a sixth of that.",
                more=sqlite,
                less=sizes["parquet"],
                here="for Parquet",
            ),
        ],
    )
