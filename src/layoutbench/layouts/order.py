"""The one place that puts rows in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.dataset import BATCH_ROWS, Dataset
from ..data.draws import Draws

Z_BITS = 16


@dataclass(frozen=True)
class SortedBy:
    """Rows that tie keep the source's order."""

    column: str


@dataclass(frozen=True)
class Shuffled:
    seed: int = 1


@dataclass(frozen=True)
class ZOrder:
    """By the interleaved bits of two columns' ranks, which keeps rows close in both."""

    first: str
    second: str


Order = SortedBy | Shuffled | ZOrder | None  # None keeps the source's order


def ordered(dataset: Dataset, order: Order) -> Iterator[pa.RecordBatch]:
    if order is None:
        yield from dataset.batches()
        return
    # One chunk a column: taking from many would join them again for every batch.
    table = dataset.table().combine_chunks()
    match order:
        case SortedBy(column):
            key = table[dataset.column(column)]
        case Shuffled(seed):
            key = pa.array(Draws(len(table), seed).raw())
        case ZOrder(first, second):
            high, low = (_spread_rank(table[dataset.column(column)]) for column in (first, second))
            key = pa.array(high * 2 + low)
    indices = pc.sort_indices(key)
    for start in range(0, len(table), BATCH_ROWS):
        yield from table.take(indices[start : start + BATCH_ROWS]).to_batches()


def _spread_rank(column: pa.ChunkedArray) -> np.ndarray:
    """Each value's rank, in `Z_BITS` bits with a gap after each. Ranks make skew harmless."""
    ranks = pc.rank(column, tiebreaker="min").to_numpy().astype(np.int64) - 1
    steps = np.arange(1 << Z_BITS)
    spread = np.sum([(steps >> bit & 1) << 2 * bit for bit in range(Z_BITS)], axis=0)
    return spread[(ranks << Z_BITS) // len(column)]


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
