"""Lance. Its caches belong to an open dataset, so each call opens its own."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..layouts.binary import Lance
from ..storage.files import remove
from .operation import Operation, Target, cannot
from .pyarrow_engine import mean
from .queries import Mean, Query, Read, Scan, Take, Write

THREAD_POOLS = ("LANCE_CPU_THREADS", "LANCE_IO_THREADS", "TOKIO_WORKER_THREADS")
BATCH_ROWS = 131_072  # with its default, a mean takes three times as long


def operation(query: Query, target: Target) -> Operation:
    os.environ.update(dict.fromkeys(THREAD_POOLS, str(target.threads)))
    import lance  # only now that its pools have their sizes

    dataset = partial(lance.dataset, target.path)
    match query, target.layout:
        case Mean(), _:
            scan = _scanner(query, dataset)
            return Operation(lambda: mean(scan()[0]), lambda found: found.as_py())
        case Read(), _:
            return Operation(_scanner(query, dataset))
        case Take(), _:
            numbers = Take.row_numbers(target.dataset.rows)
            return Operation(lambda: dataset().take(numbers))
        case Write(), Lance() as layout:
            table = target.dataset.table()
            return Operation(
                lambda: layout.write_rows(table, target.path),
                lambda _: dataset().to_table(),
                reset=lambda: remove(target.path),
            )
    raise cannot(query, target)


def _scanner(query: Scan, dataset: Callable[[], Any]) -> Callable[[], pa.Table]:
    columns = list(query.columns)
    where = pq.filters_to_expression(list(query.where)) if query.where else None
    return lambda: dataset().to_table(columns, where, batch_size=BATCH_ROWS, scan_in_order=False)
