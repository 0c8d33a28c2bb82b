"""Streams of record batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

BATCH_ROWS = 131_072
PROBE_ROWS = 256  # read first, to learn how wide rows are
BATCH_BYTES = 128 << 20  # for tables so wide that fewer rows must do


class Rows(Protocol):
    """A table that can be read, any number of times."""

    @property
    def schema(self) -> pa.Schema: ...

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]: ...


@dataclass(frozen=True)
class Stream:
    """Rows that a function reads."""

    schema: pa.Schema
    read: Callable[[list[str]], Iterable[pa.RecordBatch]]  # these columns, from the start

    @classmethod
    def of(cls, table: pa.Table) -> Stream:
        return cls(table.schema, lambda columns: table.select(columns).to_batches())

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return iter(self.read(list(columns or self.schema.names)))


def cast(rows: Rows, schema: pa.Schema) -> Rows:
    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = pa.schema(map(schema.field, columns), schema.metadata)
        return (batch.cast(wanted) for batch in rows.batches(columns))

    return rows if schema == rows.schema else Stream(schema, read)


def chained(schema: pa.Schema, parts: Sequence[Rows]) -> Rows:
    """One after the other. They all have this schema."""
    return Stream(schema, lambda columns: (b for part in parts for b in part.batches(columns)))


def rows_a_batch(some: pa.Table | pa.RecordBatch) -> int:
    """For rows as wide as these."""
    if not len(some):
        return BATCH_ROWS
    fitting = BATCH_BYTES * len(some) // max(some.nbytes, 1)
    return max(1, min(BATCH_ROWS, fitting))


def head(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch.slice(0, rows)
        if (rows := rows - len(batch)) <= 0:
            return


def regrouped(batches: Iterable[pa.RecordBatch], rows: int | None = None) -> Iterator[pa.Table]:
    """The same rows, in tables of exactly `rows` but for the last. By default, of a batch's size."""
    held: list[pa.RecordBatch] = []
    count = 0
    for batch in filter(len, batches):
        rows = rows or rows_a_batch(batch)
        while count + len(batch) >= rows:
            yield pa.Table.from_batches([*held, batch.slice(0, rows - count)])
            batch, held, count = batch.slice(rows - count), [], 0
        if len(batch):
            held.append(batch)
            count += len(batch)
    if held:
        yield pa.Table.from_batches(held)


def prefetch[T](items: Iterable[T]) -> Iterator[T]:
    """Make each item while the one before is in use. pyarrow's writer leaves the other cores idle."""
    rest = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, rest, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, rest, None)
            yield item
