"""Dask DataFrames on a cluster.

Dask pushes columns and filters down by itself. A step that it can't see through stops that, so
that a case reads what its label says; and that step tells what it was handed.
"""

import operator
from functools import partial, reduce
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.fs
from fsspec.implementations.arrow import ArrowFSWrapper

from ..cluster.client import connect, workers_of
from ..data.kinds import value_type
from ..errors import Failed, Unsupported, WrongAnswer
from ..layouts.text import csv_reader
from ..parquet.pruning import rows_left
from ..resources import bytes_read_so_far
from ..storage.location import Location
from .operation import Evidence, Operation, Target, cannot
from .queries import Count, Query

# A worker also reads source files, for late imports and for Dask's profiler. That only ever adds.
COUNTED_CALLS = 3
_handed: list[tuple[int, int]] = []  # on a worker: the rows and columns of each partition


def operation(query: Query, target: Target) -> Operation:
    if not (isinstance(query, Count) and target.stored.files):
        raise cannot(query, target)
    setup = target.dataset.cluster
    client = connect(setup)
    workers = list(workers_of(client))
    if (query.workers or 0) > setup.shape["workers"]:
        raise Unsupported(f"The cluster has fewer than {query.workers} workers")
    filesystem, folder = target.stored.location.resolve()
    chosen, files = workers[: query.workers], pyarrow.fs.SubTreeFileSystem(folder, filesystem)

    def require_same_cluster() -> None:
        if list(workers_of(client)) != workers or len(workers) != setup.shape["workers"]:
            raise Failed(
                "The cluster lost or gained a worker, which would make the time misleading"
            )

    def call() -> int:
        frame = _frame(query, files, target)
        if query.reads != "automatic":
            frame = frame.map_partitions(_noted, meta=frame._meta)
        if query.where:
            frame = frame[reduce(operator.and_, (c.test(frame[c.column]) for c in query.where))]
        count = (
            frame[query.distinct].nunique(split_out=1)
            if query.distinct
            else frame[query.inputs[0]].count()
        )
        return int(client.compute(count, workers=chosen if query.workers else None).result())

    def checked_call() -> int:
        try:
            return call()
        except Exception:
            require_same_cluster()
            raise

    def noted_call() -> tuple[int, list[tuple[int, int]]]:
        before = client.run(_take_notes)
        checked_call()
        after = client.run(_take_notes)
        require_same_cluster()
        read = sum(after[worker][0] - before[worker][0] for worker in workers)
        return read, [found for worker in chosen for found in after[worker][1]]

    def evidence() -> Evidence:
        """From more calls, off the clock."""
        require_same_cluster()
        read, handed = min(noted_call() for _ in range(1 if setup.storage else COUNTED_CALLS))
        details = {"workers": len(chosen)}
        if query.reads != "automatic":
            details |= _require_label(query, target, handed)
        # The counter misses what comes through a socket.
        return details, None if setup.storage else read or None

    require_same_cluster()
    return Operation(checked_call, evidence=evidence, elsewhere=True)


def _frame(query: Count, files: pyarrow.fs.FileSystem, target: Target) -> Any:
    names = list(target.stored.files)
    if target.stored.format == "csv":
        empty = target.dataset.schema.empty_table()
        meta = _pandas(empty.cast(pa.schema(f.with_type(value_type(f.type)) for f in empty.schema)))
        return dd.from_map(partial(_read_csv, files, csv_reader(target.dataset)), names, meta=meta)
    if query.reads == "automatic":  # only on pyarrow's own file systems does it push filters down
        return dd.read_parquet(files.base_path, filesystem=files.base_fs, dtype_backend="pyarrow")
    return dd.read_parquet(
        names,
        filesystem=ArrowFSWrapper(files),
        columns=query.inputs if query.skips_columns else None,
        filters=list(map(tuple, query.where)) if query.skips_rows else None,
        split_row_groups=False,
        index=False,
        dtype_backend="pyarrow",
    )


def _require_label(query: Count, target: Target, handed: list[tuple[int, int]]) -> dict[str, int]:
    dataset = target.dataset
    rows, widths = sum(rows for rows, _ in handed), {columns for _, columns in handed}
    columns = len(query.inputs if query.skips_columns else dataset.schema)
    if query.skips_rows:
        possible = sum(
            bool(rows_left(query.where, Location(url).open_parquet()))
            for url in target.stored.sources
        )
        right = len(handed) <= max(possible, 1) and rows < dataset.rows
    else:
        right = rows == dataset.rows
    if not right or widths != {columns}:
        raise WrongAnswer(
            f"Dask read {len(handed)} partitions and {max(widths, default=0)} columns, which isn't what the label says"
        )
    return {"partitions": len(handed), "columns": columns, "rows_read": rows}


def _read_csv(files: pyarrow.fs.FileSystem, read: Any, name: str) -> pd.DataFrame:
    """`dd.read_csv` can't be given pyarrow's file systems, or its parser's options."""
    with files.open_input_stream(name) as file:
        # A task has one of its worker's threads, as in Dask's own readers.
        return _pandas(read(file, read_options=pyarrow.csv.ReadOptions(use_threads=False)))


def _pandas(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def _noted(partition: pd.DataFrame) -> pd.DataFrame:
    _handed.append(partition.shape)
    return partition


def _take_notes() -> tuple[int, list[tuple[int, int]]]:
    notes = list(_handed)
    _handed.clear()
    return bytes_read_so_far()[0], notes
