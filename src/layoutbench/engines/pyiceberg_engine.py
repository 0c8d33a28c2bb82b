"""The pyiceberg library, with a catalogue in SQLite. Loading the table is part of a query."""

from typing import Any

import pyarrow as pa

from ..layouts.table_formats import ICEBERG_TABLE, Iceberg, iceberg_filter, open_catalogue
from .operation import Operation, Target, cannot
from .pyarrow_engine import mean
from .queries import Append, Mean, Query


def operation(query: Query, target: Target) -> Operation:
    def connect() -> Any:
        return target.closing.enter_context(open_catalogue(target.path))

    def scan(*arguments: object) -> pa.Table:
        return catalogue.load_table(ICEBERG_TABLE).scan(*arguments).to_arrow()

    match query, target.layout:
        case Mean(columns, where), Iceberg():
            catalogue, test = connect(), iceberg_filter(where)
            return Operation(lambda: mean(scan(test, columns)[0]), lambda found: found.as_py())
        case Append(), Iceberg():
            catalogue, rows = connect(), Append.rows(target.dataset)
            table = catalogue.load_table(ICEBERG_TABLE)
            return Operation(lambda: table.append(rows), lambda _: scan())
    raise cannot("pyiceberg", query, target)
