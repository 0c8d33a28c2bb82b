"""The pyiceberg library, with a catalogue in SQLite. Loading the table is part of a query."""

import pyarrow as pa

from ..layouts.table_formats import ICEBERG_TABLE, iceberg_filter, open_catalogue
from .operation import Operation, Target, cannot
from .pyarrow_engine import mean
from .queries import Append, Mean, Query


def operation(query: Query, target: Target) -> Operation:
    catalogue = target.closing.enter_context(open_catalogue(target.path))

    def scan(*arguments: object) -> pa.Table:
        return catalogue.load_table(ICEBERG_TABLE).scan(*arguments).to_arrow()

    match query:
        case Mean(columns, where):
            test = iceberg_filter(where)
            return Operation(lambda: mean(scan(test, columns)[0]), lambda found: found.as_py())
        case Append():
            rows = Append.rows(target.dataset)
            table = catalogue.load_table(ICEBERG_TABLE)
            return Operation(lambda: table.append(rows), lambda _: scan())
    raise cannot(query, target)
