"""The deltalake library. Reading the log is part of a query."""

import deltalake
import pyarrow.dataset
import pyarrow.parquet as pq

from ..errors import Unsupported
from .operation import Operation, Target, cannot
from .pyarrow_engine import mean
from .queries import Append, Mean, Query


def operation(query: Query, target: Target) -> Operation:
    def files() -> pyarrow.dataset.Dataset:
        return deltalake.DeltaTable(target.path).to_pyarrow_dataset()

    match query:
        case Mean(columns, where):
            test = pq.filters_to_expression(list(where)) if where else None
            return Operation(
                lambda: mean(files().to_table(list(columns), test)[0]), lambda found: found.as_py()
            )
        case Append():
            if {"[", "]"} & set(str(target.path)):
                raise Unsupported("deltalake can't append where a folder's name has a bracket")
            table, rows = deltalake.DeltaTable(target.path), Append.rows(target.dataset)
            return Operation(
                lambda: deltalake.write_deltalake(table, rows, mode="append"),
                lambda _: files().to_table(),
            )
    raise cannot(query, target)
