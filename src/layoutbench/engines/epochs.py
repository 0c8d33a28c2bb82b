"""A training loader's pass over a table, with pyarrow."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..layouts.text import csv_reader
from .operation import Operation, Target
from .queries import Epoch

BATCH_ROWS = 4_096


def epoch(query: Epoch, target: Target) -> Operation:
    random = np.random.default_rng(1)

    def call() -> tuple[int, float | None]:
        rows = values = total = 0
        for batch in shuffled_batches(query, target, random):
            last = batch.columns[-1]
            rows += len(batch)
            values += len(last) - last.null_count
            total += pc.sum(last.cast(pa.float64(), safe=False), min_count=0).as_py()
        return rows, total / values if values else None

    return Operation(call)


def shuffled_batches(
    query: Epoch, target: Target, random: np.random.Generator
) -> Iterator[pa.RecordBatch]:
    """Parquet gives its row groups in any order, and each is shuffled. CSV must be read whole."""
    if target.stored.format == "csv":
        parts = iter([csv_reader(target.dataset, query.columns)(target.path)])
    else:
        file = pq.ParquetFile(target.path)
        groups = random.permutation(file.num_row_groups)
        parts = (file.read_row_group(group, list(query.columns)) for group in groups)
    for part in parts:
        yield from part.take(random.permutation(len(part))).to_batches(BATCH_ROWS)
