"""pyarrow."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..files import atomic, sync
from ..layouts.csv import read_csv, write_csv
from ..layouts.layout import Csv, Parquet
from ..layouts.parquet import write_parquet
from .operation import Operation, Target, no_such_query, writing
from .queries import CountRows, Insert, Mean, MeanBy, Query, Read, Scan, Write


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case Mean(), Csv() | Parquet():
            return Operation(lambda: pc.mean(_scan(query, target)[0]), lambda mean: mean.as_py())
        case MeanBy((group, column)), Csv() | Parquet():
            return Operation(
                lambda: _scan(query, target).group_by(group).aggregate([(column, "mean")])
            )
        case Read(), Csv() | Parquet():
            return Operation(lambda: _scan(query, target))
        case CountRows(), Parquet():
            return Operation(lambda: pq.read_metadata(target.path).num_rows)
        case Write(), (Csv() | Parquet()) as layout:
            table = target.dataset.table()
            return writing(target, lambda: _write(target.path, layout, table))
        case Insert(), Parquet() as layout:
            return _rewriting(target, layout)
    raise no_such_query("pyarrow", query, target)


def _scan(query: Scan, target: Target) -> pa.Table:
    if isinstance(target.layout, Csv):
        table = read_csv(target.path, target.dataset.schema, query.inputs)
        if query.where:
            table = table.filter(pq.filters_to_expression(list(query.where)))
        return table.select(query.columns)
    filters = list(query.where) or None
    return pq.read_table(
        target.path, columns=list(query.columns), filters=filters, partitioning=None
    )


def _write(path: Path, layout: Csv | Parquet, table: pa.Table) -> None:
    if isinstance(layout, Csv):
        write_csv(path, layout, table.schema, table.to_batches())
    else:
        write_parquet(path, layout, table.schema, table.to_batches(), len(table))


def _rewriting(target: Target, layout: Parquet) -> Operation:
    """A Parquet file can't grow: a row is added by writing the file again, as durably."""
    path, rows = target.path, target.dataset.rows
    new_row = pa.table(next(target.dataset.batches()).slice(0, 1))

    def call() -> None:
        table = pa.concat_tables([pq.read_table(path, partitioning=None), new_row])
        with atomic(path) as partial:
            _write(partial, layout, table)
            sync(partial)
        if os.name == "posix":  # the new name is durable once the folder is
            folder = os.open(path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)

    def added(_: None) -> pa.Table:
        table = pq.ParquetFile(path).read()
        tail = table.slice(rows)
        return tail.add_column(0, "number", pa.array(range(rows, len(table)), pa.int64()))

    return Operation(call, added)
