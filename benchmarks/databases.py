"""Rows or columns in a database: SQLite against DuckDB."""

from layoutbench.suite import (
    MEASURE,
    THREADS,
    TIME,
    WRITE_SLICE,
    Csv,
    Database,
    FileBytes,
    Insert,
    Lookup,
    MeanByMonth,
    Parquet,
    Write,
    timed,
    tracked,
)

DATABASES = {engine: (engine, Database(engine)) for engine in ("sqlite", "duckdb")}
PARQUET = {"parquet rewrite": ("pyarrow", Parquet())}
STORES = {"csv": Csv(), **DATABASES, "parquet": Parquet()}


class Databases:
    quick_slice = ".*"

    track_file_bytes = tracked(FileBytes(), format=STORES)
    time_load = timed(Write(), WRITE_SLICE, engine=DATABASES)
    time_lookup = timed(Lookup(), engine=DATABASES)
    time_mean_by_month = timed(MeanByMonth(TIME, MEASURE), engine=DATABASES, threads=THREADS)
    time_insert = timed(Insert(), engine=DATABASES | PARQUET)
