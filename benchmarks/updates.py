"""What does a small, durable change cost in a file and in a database?"""

from layoutbench.suite import WRITE_SLICE, AddColumn, Csv, Database, Delete, Insert, Parquet, timed

STORES = {
    "csv": ("pyarrow", Csv()),
    "parquet": ("pyarrow", Parquet()),
    "sqlite": ("sqlite", Database("sqlite")),
    "duckdb": ("duckdb", Database("duckdb")),
}
CHANGES = {"add a row": Insert(), "delete a row": Delete(), "add a column": AddColumn()}


class Updates:
    time_change = timed(WRITE_SLICE, format=STORES, change=CHANGES)
