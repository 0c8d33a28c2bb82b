"""A process that times a workload's queries in one engine: JSON in, JSON out."""

import json
import random
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from .. import sql
from ..engines import limit_threads
from ..measure.clock import Stopwatch, settle_allocator
from ..measure.load import other_programs
from ..measure.watchdog import die_with_parent
from .summaries import summarise

PASSES = 2
MOST_SAMPLES, SAMPLING_SECONDS = 12, 0.04  # for each case in each pass
THREE_CALLS_SECONDS, ONE_PASS_SECONDS = 0.04, 0.25
FEW_ROWS = 100

# From a query to its answer, and the call to time.
Runner = Callable[[dict[str, Any]], tuple[pa.Table, Callable[[], object]]]


def main() -> None:
    die_with_parent()
    request = json.load(sys.stdin)
    settle_allocator()
    limit_threads(request["threads"])
    cases: list[dict[str, Any]] = []
    watches = {}
    for label, file in request["files"].items():
        run = RUNNERS[request["engine"]](file, request["threads"])
        for number, query in request["queries"].items():
            case: dict[str, Any] = {"label": label, "query": int(number)}
            try:
                answer, call = run(query)
                case["answer"] = summarise(answer, query["settled"])
                del answer
                if request["timed"]:
                    watches[len(cases)] = Stopwatch(call, None)
            except BaseException as error:  # a Polars panic is no Exception
                case["error"] = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
            cases.append(case)
    samples: dict[int, list[float]] = {number: [] for number in watches}
    with other_programs() as load:
        for _ in range(PASSES):  # over all the files, so that a slow moment is no one file's loss
            for number in random.sample(list(watches), len(watches)):
                if not samples[number] or samples[number][0] < ONE_PASS_SECONDS:
                    samples[number] += _warm_samples(watches[number])
    for number, found in samples.items():
        cases[number]["seconds"] = statistics.median_low(found)
    json.dump({"cases": cases, "load": load}, sys.stdout)


def _warm_samples(watch: Stopwatch) -> list[float]:
    """After another file's, a quick query takes several calls to come back to its own speed."""
    first = watch.timeit(1)
    if first >= THREE_CALLS_SECONDS:
        return [first]
    calls = max(3, min(MOST_SAMPLES, int(SAMPLING_SECONDS / first)))
    return [first, *(watch.timeit(1) for _ in range(calls - 1))][calls // 3 :]


# In every engine, opening the files is part of a query, and a reference uses no statistics.
def _polars(file: dict[str, Any], threads: int) -> Runner:
    import polars as pl

    scan = (
        partial(
            pl.scan_parquet, hive_partitioning=file["hive"], use_statistics=not file["reference"]
        )
        if file["format"] == "parquet"
        else partial(pl.scan_csv, try_parse_dates=True)
    )

    def run(query: dict[str, Any]) -> tuple[pa.Table, Callable[[], object]]:
        def call() -> pl.DataFrame:
            return pl.SQLContext(t=scan(file["paths"], glob=False)).execute(query["sql"]).collect()

        return call().to_arrow(), call

    return run


def _duckdb(file: dict[str, Any], threads: int) -> Runner:
    connection, patterns = _confined(file, threads)
    # Not through a view, which adds a sixth to a quick query.
    reader = f"read_{file['format']}({patterns}, hive_partitioning={file['hive']})"
    return lambda query: _fetching(lambda: connection, reader.join(query["pieces"]))


def _pyarrow(file: dict[str, Any], threads: int) -> Runner:
    """pyarrow has no SQL. DuckDB hands it the columns and the filter, and does what is left."""
    import pyarrow.dataset

    connection, _ = _confined(file, threads)
    hive = "hive" if file["hive"] else None
    files = partial(
        pyarrow.dataset.dataset, file["paths"], format=file["format"], partitioning=hive
    )
    return lambda query: _fetching(lambda: connection.register("t", files()), query["sql"])


def _confined(file: dict[str, Any], threads: int) -> tuple[Any, str]:
    """A connection that reads no other file, whatever got past the parser; and the files in SQL."""
    connection = sql.connect(threads=threads, enable_external_file_cache=False)
    if file["reference"]:
        connection.execute("SET disabled_optimizers = 'filter_pushdown,statistics_propagation'")
    patterns = f"[{', '.join(sql.file(Path(path)) for path in file['paths'])}]"
    connection.execute(f"SET allowed_paths = {patterns} || ?", [file["paths"]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection, patterns


def _fetching(connected: Callable[[], Any], text: str) -> tuple[pa.Table, Callable[[], object]]:
    """A few rows come quicker as tuples, though times with zones would need pytz."""
    answer = connected().sql(text).to_arrow_table()
    if len(answer) <= FEW_ROWS and "tz=" not in str(answer.schema):
        return answer, lambda: connected().execute(text).fetchall()
    return answer, lambda: connected().sql(text).to_arrow_table()


RUNNERS = {"polars": _polars, "duckdb": _duckdb, "pyarrow": _pyarrow}

if __name__ == "__main__":
    main()
