"""The one place that puts rows in order."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.dataset import BATCH_ROWS, Dataset
from ..data.draws import Draws
from .layout import Order, Shuffled


def ordered(dataset: Dataset, order: Order) -> Iterator[pa.RecordBatch]:
    if order is None:
        yield from dataset.batches()
        return
    # One chunk a column: taking from many would join them again for every batch.
    table = dataset.table().combine_chunks()
    if isinstance(order, Shuffled):
        indices = np.argsort(Draws(len(table), order.seed).raw(), kind="stable")
    else:
        indices = pc.sort_indices(table, [(dataset.column(order.column), "ascending")])
    for first in range(0, len(table), BATCH_ROWS):
        yield from table.take(indices[first : first + BATCH_ROWS]).to_batches()


def regrouped(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """The same rows, in tables of exactly `rows` but for the last."""
    held: list[pa.RecordBatch] = []
    room = rows
    for batch in batches:
        while len(batch) >= room:
            yield pa.Table.from_batches([*held, batch.slice(0, room)])
            batch, held, room = batch.slice(room), [], rows
        held.append(batch)
        room -= len(batch)
    if room < rows:
        yield pa.Table.from_batches(held)
