"""SQLite against DuckDB."""

from ..charts import Bars
from ..grid import SuiteResults
from .choices import fastest
from .claims import alike, claim
from .finding import Answer, finding
from .wording import faster, seconds, size, smaller


@finding("Which database finds one row faster?", chooses="Database, for lookups")
def lookup(results: SuiteResults) -> Answer:
    times = results["time_lookup"]
    sqlite, duckdb = times["sqlite"], times["duckdb"]
    return Answer(
        f"Finding a row by its number, SQLite was {faster(sqlite, duckdb)} DuckDB: "
        f"{seconds(sqlite)} against {seconds(duckdb)}.",
        [Bars("Time to fetch one row by its primary key", times)],
        [claim("A", "SQLite takes about 6 µs, and DuckDB 29× as long.", times, "duckdb", "sqlite")],
        fastest(times, "fetch one row"),
    )


@finding("Which database averages by month faster?", chooses="Database, for analysis")
def mean_by_month(results: SuiteResults) -> Answer:
    times = results["time_mean_by_month"]
    every, one = times.of("all"), times.of("1")
    return Answer(
        f"For a mean by month, DuckDB was {faster(every['duckdb'], every['sqlite'])} SQLite. "
        f"On one thread it was {faster(one['duckdb'], one['sqlite'])} SQLite.",
        [Bars("Time to average a column by month", times)],
        [
            claim("A", "DuckDB is 49× faster.", every, "sqlite", "duckdb"),
            claim("A", "On one core it is still 9× faster.", one, "sqlite", "duckdb"),
        ],
        fastest(every, "average by month"),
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
                "SQLite takes 0.2 ms, and rewriting Parquet 2 s: about 10,000× as long.",
                times,
                "parquet rewrite",
                "sqlite",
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
            alike("A", "SQLite’s file is about the size of the CSV.", sizes, "sqlite", "csv"),
            claim("A", "The columnar file is 6× smaller than that.", sizes, "sqlite", "parquet"),
        ],
    )
