"""Time one operation as a bare script would: `python bare.py ENGINE TASK FILE TABLE`.

It shares no code with layoutbench, and prints the median and the lower quartile of a warmed-up loop, in seconds.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from datetime import datetime

Tasks = dict[str, Callable[[], object]]
engine, task, path, table = sys.argv[1:]
FARE, PICKUP = "fare_amount", "tpep_pickup_datetime"
START, END = datetime(2024, 2, 13), datetime(2024, 2, 14)
ONE_DAY = [(PICKUP, ">=", START), (PICKUP, "<", END)]
row_numbers = itertools.cycle([(n,) for n in range(4321, 1_000_000, 7793)])


def pyarrow_tasks() -> Tasks:
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet as pq

    fare = pyarrow.csv.ConvertOptions(column_types=pq.read_schema(table), include_columns=[FARE])
    return {
        "open": lambda: pq.read_metadata(path).num_rows,
        "mean": lambda: pc.mean(pq.read_table(path, columns=[FARE])[0]),
        "day": lambda: pc.mean(pq.read_table(path, columns=[FARE], filters=ONE_DAY)[0]),
        "everything": lambda: pq.read_table(path),
        "csv": lambda: pc.mean(pyarrow.csv.read_csv(path, convert_options=fare)[0]),
    }


def polars_tasks() -> Tasks:
    import polars as pl

    schema, mean = pl.read_parquet_schema(table), pl.col(FARE).mean()
    day = pl.col(PICKUP).is_between(START, END, closed="left")
    return {
        "open": lambda: pl.scan_parquet(path).select(pl.len()).collect(),
        "mean": lambda: pl.scan_parquet(path).select(mean).collect(),
        "day": lambda: pl.scan_parquet(path).filter(day).select(mean).collect(),
        "everything": lambda: pl.scan_parquet(path).collect(),
        "csv": lambda: pl.scan_csv(path, schema=schema).select(mean).collect(),
    }


def duckdb_tasks() -> Tasks:
    import duckdb

    db = duckdb.connect(path if path.endswith(".duckdb") else ":memory:")
    types = {name: kind for name, kind, *_ in db.sql(f"DESCRIBE '{table}'").fetchall()}
    csv = f"read_csv('{path}', columns={types}, header=true, auto_detect=false)"
    mean, day = f"SELECT avg({FARE}) FROM", f"{PICKUP} >= '{START}' AND {PICKUP} < '{END}'"
    (lookup,) = db.extract_statements("FROM t WHERE layoutbench_row = ?")
    month = f"SELECT date_trunc('month', {PICKUP}), avg({FARE}) FROM t GROUP BY 1"
    return {
        "open": lambda: db.execute(f"SELECT count(*) FROM '{path}'").fetchall(),
        "mean": lambda: db.execute(f"{mean} '{path}'").fetchall(),
        "day": lambda: db.execute(f"{mean} '{path}' WHERE {day}").fetchall(),
        "everything": lambda: db.sql(f"FROM '{path}'").to_arrow_table(),
        "csv": lambda: db.execute(f"{mean} {csv}").fetchall(),
        "lookup": lambda: db.execute(lookup, next(row_numbers)).fetchone(),
        "month": lambda: db.execute(month).fetchall(),
    }


def pandas_tasks() -> Tasks:
    import pandas as pd

    arrow = {"engine": "pyarrow", "dtype_backend": "pyarrow"}
    return {
        "open": lambda: len(pd.read_parquet(path, columns=[])),
        "mean": lambda: pd.read_parquet(path, columns=[FARE], **arrow)[FARE].mean(),
        "day": lambda: pd.read_parquet(path, columns=[FARE], filters=ONE_DAY, **arrow)[FARE].mean(),
        "everything": lambda: pd.read_parquet(path, **arrow),
        "csv": lambda: pd.read_csv(path, usecols=[FARE], **arrow)[FARE].mean(),
    }


def sqlite_tasks() -> Tasks:
    import sqlite3

    db = sqlite3.connect(path)
    db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -2000000")
    lookup = "SELECT * FROM t WHERE layoutbench_row = ?"
    month = f"SELECT substr({PICKUP}, 1, 7), avg({FARE}) FROM t GROUP BY 1"
    return {
        "lookup": lambda: db.execute(lookup, next(row_numbers)).fetchone(),
        "month": lambda: db.execute(month).fetchall(),
    }


def times(call: Callable[[], object], seconds: float, least: int) -> list[float]:
    found: list[float] = []
    end = time.perf_counter() + seconds
    while len(found) < least or time.perf_counter() < end:
        started = time.perf_counter()
        call()
        found.append(time.perf_counter() - started)
    return found


operation = globals()[f"{engine}_tasks"]()[task]
operation()
times(operation, 0.15, least=2)
lower, median, _ = statistics.quantiles(times(operation, 0.25, least=3), method="inclusive")
print(median, lower)
