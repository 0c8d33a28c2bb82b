"""A process that times a workload's queries in one engine: JSON in, JSON out."""

import json
import random
import statistics
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from .. import sql
from ..engines import limit_threads
from ..harness.watchdog import die_with_parent
from ..measure.clock import Stopwatch, settle_allocator
from .summaries import summarise

PASSES = 2
SAMPLES, SAMPLING_SECONDS = 12, 0.015  # for each case in each pass: at most, and about
SLOW_SECONDS = 0.25  # a call this long gets no second pass

Runner = Callable[[str], Any]


def main() -> None:
    die_with_parent()
    request = json.load(sys.stdin)
    settle_allocator()
    limit_threads(request["threads"])
    cases, calls = [], {}
    for label, file in request["files"].items():
        run = _runner(request["engine"], file, request["threads"])
        for number, query in request["queries"].items():
            case: dict[str, Any] = {"label": label, "query": int(number)}
            cases.append(case)
            try:
                result = run(query["sql"])
                case["answer"] = summarise(
                    result if isinstance(result, pa.Table) else result.to_arrow(), query["settled"]
                )
                del result
            except BaseException as error:  # a Polars panic is no Exception
                case["error"] = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
            else:
                if request["timed"]:
                    calls[len(cases) - 1] = Stopwatch(partial(run, query["sql"]), None)
    # Passes over all the files in turn, so that a slow moment is no one file's loss.
    for _ in range(PASSES):
        for watch in random.sample(list(calls.values()), len(calls)):
            if not watch.times or watch.times[0] < SLOW_SECONDS:
                _sample(watch)
    for number, watch in calls.items():
        cases[number]["seconds"] = statistics.median_low(watch.times)
    json.dump(cases, sys.stdout)


def _sample(watch: Stopwatch) -> None:
    spent = 0.0
    for _ in range(SAMPLES):
        if (spent := spent + watch.timeit(1)) > SAMPLING_SECONDS:
            return


def _runner(engine: str, file: dict[str, Any], threads: int) -> Runner:
    """Opening the files is part of each query. A reference is computed without statistics."""
    paths, kind, hive, reference = (file[key] for key in ("paths", "format", "hive", "reference"))
    if engine == "polars":
        import polars as pl

        scan = (
            partial(pl.scan_parquet, hive_partitioning=hive, use_statistics=not reference)
            if kind == "parquet"
            else partial(pl.scan_csv, try_parse_dates=True)
        )
        return lambda text: pl.SQLContext(t=scan(paths, glob=False)).execute(text).collect()

    connection = sql.connect(threads=threads, enable_external_file_cache=False)
    if reference:
        connection.execute("SET disabled_optimizers = 'filter_pushdown,statistics_propagation'")
    patterns = f"[{', '.join(sql.file(Path(path)) for path in paths)}]"
    # Whatever got past the parser, it can read no other file.
    connection.execute(f"SET allowed_paths = {patterns} || ?", [paths])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    if engine == "duckdb":
        view = f"CREATE VIEW t AS FROM read_{kind}({patterns}, hive_partitioning={hive})"
        create_view = cache(lambda: connection.execute(view))  # in the first, untimed call
        return lambda text: create_view().execute(text).to_arrow_table()

    import pyarrow.dataset

    # pyarrow has no SQL. DuckDB hands it the columns and the filter, and does what is left.
    open_files = partial(
        pyarrow.dataset.dataset, paths, format=kind, partitioning="hive" if hive else None
    )
    return lambda text: connection.register("t", open_files()).execute(text).to_arrow_table()


if __name__ == "__main__":
    main()
