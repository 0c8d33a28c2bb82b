"""The one place that puts rows in order, in memory or through the disk.

DuckDB sorts only the keys. Arrow moves the rows, so that no type or value can change.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .. import sql
from ..data.batches import BATCH_ROWS, Rows, Stream, cast, prefetch, regrouped, rows_a_batch
from ..data.digest import raw
from ..data.kinds import (
    columns_holding,
    flattened,
    is_number,
    is_text,
    is_time,
    value_type,
    without_views,
)
from ..resources import available_memory
from ..storage.files import partial_in, require_space
from .order import Z_BITS, Bands, Order, Shuffled, SortedBy, Sorting, SortKey, ZOrder

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

IN_MEMORY_BYTES = 1_600_000_000
MEMORY_SHARE = 0.2  # of what there is: keys, batches on their way and the writer need the rest
BUCKETS_IN_MEMORY = 4
MAX_BUCKETS = 200  # each is an open file, and macOS allows 256
LZ4 = pa.ipc.IpcWriteOptions(compression="lz4")


def in_memory_bytes() -> int:
    """The size of the largest table that is sorted without the disk."""
    return min(IN_MEMORY_BYTES, int(MEMORY_SHARE * available_memory()))


def can_sort(kind: pa.DataType) -> bool:
    kind = value_type(kind)
    others = (
        pa.types.is_boolean,
        pa.types.is_binary,
        pa.types.is_large_binary,
        pa.types.is_time,
        pa.types.is_duration,
    )
    return any(test(kind) for test in (is_number, is_text, is_time, *others))


def ordered(rows: Rows, order: Order, scratch: Path) -> Iterator[pa.RecordBatch]:
    """`order` names columns, and not roles. What doesn't fit in memory passes through `scratch`."""
    if order is None:
        return rows.batches()
    plain = cast(rows, without_views(rows.schema))
    return cast(
        Stream(plain.schema, lambda _: _sorted(plain, order, scratch)), rows.schema
    ).batches()


def sort_indices(
    table: pa.Table,
    order: Sorting,
    connection: DuckDBPyConnection,
    stands_for: int = 0,
    *,
    apart: bool = False,
) -> pa.Array:
    """In a sample that stands for so many rows, a band takes the same share as it would of them.
    With `apart`, the first key numbers partitions, in each of which the bands start again."""
    if not len(table):
        return pa.array([], pa.int64())
    with connection.cursor() as cursor:
        cursor.register("keys", pa.concat_tables(_keys(table.to_batches(BATCH_ROWS), order)))
        ranked = _ranked(order, len(table), stands_for or len(table), apart=apart)
        query = f"SELECT n FROM {ranked} ORDER BY {_sort_terms(order)}"
        return cursor.sql(query).to_arrow_table()[0].combine_chunks()


def sample_in_order(sample: pa.Table, order: Order, table_rows: int) -> pa.Table:
    return sample.take(sort_indices(sample, order, sql.shared(), table_rows)) if order else sample


def runs(batch: pa.RecordBatch, keys: Iterable[pa.Array]) -> Iterator[pa.RecordBatch]:
    """The batch, cut wherever one of the keys changes its value."""
    ends = {end for key in keys for end in pc.run_end_encode(key).run_ends.to_pylist()}
    return (batch[start:end] for start, end in itertools.pairwise([0, *sorted(ends)]))


def is_sorted(rows: Rows, keys: Sequence[SortKey]) -> bool:
    """By pyarrow's sort, which had no hand in ours."""
    terms = [
        (
            str(n),
            "descending" if k.descending else "ascending",
            "at_start" if k.nulls_first else "at_end",
        )
        for n, k in enumerate(keys)
    ]
    last: list[pa.Table] = []
    columns = columns_holding(rows.schema, [key.column for key in keys])
    for batch in map(flattened, filter(len, rows.batches(columns))):
        table = pa.table({str(n): raw(batch[key.column]) for n, key in enumerate(keys)})
        table = pa.concat_tables([*last, table.cast(without_views(table.schema))])
        if (np.diff(pc.sort_indices(table, terms).to_numpy()) != 1).any():
            return False
        last = [table[-1:]]
    return True


def _sorted(rows: Rows, order: Sorting, scratch: Path) -> Iterator[pa.RecordBatch]:
    held, size, limit = [], 0, in_memory_bytes()
    with partial_in(scratch) as folder:
        folder.mkdir()
        for batch in rows.batches():
            held.append(batch)
            if (size := size + batch.nbytes) > limit:
                bucket_rows = limit // BUCKETS_IN_MEMORY * sum(map(len, held)) // size
                held.clear()
                pa.default_memory_pool().release_unused()
                yield from _through_disk(rows, order, max(bucket_rows, 1), folder)
                return
        table = _in_one_chunk(held, rows.schema)
        is_small = len(table) <= BATCH_ROWS  # as many partitions are. Connecting would take longer
        with sql.shared().cursor() if is_small else sql.connect_spilling(folder) as connection:
            indices = sort_indices(table, order, connection)
        yield from _taken(table, indices)


def _through_disk(
    rows: Rows, order: Sorting, bucket_rows: int, folder: Path
) -> Iterator[pa.RecordBatch]:
    """Sort the rows' numbers, deal the rows into buckets of neighbours, and arrange each."""
    count, numbers = _sorted_numbers(rows, order, folder)
    bucket_rows = max(bucket_rows, math.ceil(count / MAX_BUCKETS))
    paths = [folder / f"bucket-{n}" for n in range(math.ceil(count / bucket_rows))]

    def numbers_in(bucket: int) -> np.ndarray:
        offset = bucket * bucket_rows * np.int64().itemsize
        return np.fromfile(numbers, np.int64, bucket_rows, offset=offset)

    def loaded(bucket: int) -> tuple[pa.Table, pa.Array]:
        with pa.OSFile(str(paths[bucket])) as source:
            table = _in_one_chunk(list(pa.ipc.open_stream(source)), rows.schema)
        paths[bucket].unlink()
        # A bucket's rows are in the source's order, so a number's rank is its row's place there.
        ranks = np.empty(len(table), np.int64)
        ranks[np.argsort(numbers_in(bucket))] = np.arange(len(table))
        return table, pa.array(ranks)

    bucket_of_row = np.empty(count, np.uint8)
    for bucket in range(len(paths)):
        bucket_of_row[numbers_in(bucket)] = bucket
    require_space(folder, _spilled_row_bytes(rows) * count, "sorting")
    _deal(rows, bucket_of_row, paths)
    for table, indices in prefetch(map(loaded, range(len(paths)))):
        yield from _taken(table, indices)


def _deal(rows: Rows, bucket_of_row: np.ndarray, paths: list[Path]) -> None:
    with ExitStack() as stack:
        sinks = (stack.enter_context(pa.OSFile(str(path), "wb")) for path in paths)
        buckets = [
            stack.enter_context(pa.ipc.new_stream(sink, rows.schema, options=LZ4)) for sink in sinks
        ]
        for batch in prefetch(rows.batches()):
            own, bucket_of_row = np.split(bucket_of_row, [len(batch)])
            dealt = _take(batch, np.argsort(own, kind="stable"))
            ends = np.bincount(own).cumsum()
            for bucket, start, end in zip(buckets, [0, *ends], ends, strict=False):
                bucket.write(dealt.slice(start, end - start))


def _spilled_row_bytes(rows: Rows) -> int:
    """Going by the first rows."""
    first, sink = next(regrouped(rows.batches())), pa.MockOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=LZ4) as writer:
        writer.write(first)
    return math.ceil(sink.size() / len(first))


def _sorted_numbers(rows: Rows, order: Sorting, folder: Path) -> tuple[int, Path]:
    """The number of rows, and a file that holds each row's number, in the order."""
    keys, numbers = folder / "keys.parquet", folder / "numbers"
    columns = columns_holding(rows.schema, order.columns) or rows.schema.names[:1]
    tables = _keys(regrouped(rows.batches(columns)), order)
    first = next(tables)
    with pq.ParquetWriter(keys, first.schema, compression="lz4", use_dictionary=False) as writer:
        writer.write_table(first)
        for table in prefetch(tables):
            writer.write_table(table)
    count = pq.read_metadata(keys).num_rows
    with sql.connect_spilling(folder) as connection, numbers.open("wb") as file:
        connection.execute(f"CREATE VIEW keys AS FROM {sql.read_parquet(keys)}")
        query = f"SELECT n FROM {_ranked(order, count, count)} ORDER BY {_sort_terms(order)}"
        for batch in connection.sql(query).to_arrow_reader(BATCH_ROWS):
            batch[0].to_numpy().tofile(file)
    keys.unlink()
    return count, numbers


def _keys(batches: Iterable[pa.RecordBatch | pa.Table], order: Sorting) -> Iterator[pa.Table]:
    """Columns k0, k1 and so on, and each row's number as n."""
    first, bits = 0, np.random.PCG64((order.seed,)) if isinstance(order, Shuffled) else None
    for batch in map(flattened, batches):
        keys = (
            [bits.random_raw(len(batch))] if bits else [raw(batch[name]) for name in order.columns]
        )
        yield pa.table(
            {f"k{n}": key for n, key in enumerate(keys)}
            | {"n": np.arange(first, first + len(batch))}
        )
        first += len(batch)


def _ranked(order: Sorting, rows: int, stands_for: int, *, apart: bool = False) -> str:
    """The keys, with bands or ranks in place of values. Ranks make skew harmless to Z-order."""
    source = "keys"
    for n, key in enumerate(order.keys if isinstance(order, SortedBy) else order.columns):
        if isinstance(order, ZOrder):
            value = f"(rank() OVER (ORDER BY k{n} NULLS LAST) - 1) * {1 << Z_BITS} // {rows}"
        elif isinstance(key, Bands):
            within = "PARTITION BY k0 " if apart else ""
            place = f"row_number() OVER ({within}ORDER BY {_first_keys(n + 1)}) - 1"
            value = (
                f"({place}) // {key.rows}"
                if rows == stands_for
                else f"({place}) * {stands_for} // {rows} // {key.rows}"
            )
        else:
            continue
        source = f"(SELECT * REPLACE ({value} AS k{n}) FROM {source})"
    return source


def _first_keys(count: int) -> str:
    return "".join(f"k{n} NULLS LAST, " for n in range(count)) + "n"


def _sort_terms(order: Sorting) -> str:
    if isinstance(order, ZOrder):
        bits = (
            f"((k0 >> {b} & 1) << {2 * b + 1}) + ((k1 >> {b} & 1) << {2 * b})"
            for b in range(Z_BITS)
        )
        return f"{' + '.join(bits)}, n"
    return _first_keys(len(order.columns) or 1)


def _in_one_chunk(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """Taking from many chunks would join them again for every batch. It empties `batches` and
    goes a column at a time, so that the table is never in memory twice."""
    columns = pa.Table.from_batches(batches, schema).columns
    batches.clear()
    for n in range(len(columns)):
        columns[n] = columns[n].combine_chunks()
        pa.default_memory_pool().release_unused()
    return pa.table(columns, schema=schema)


def _taken(table: pa.Table, indices: pa.Array) -> Iterator[pa.RecordBatch]:
    step = rows_a_batch(table)
    for start in range(0, len(table), step):
        yield from _take(table, indices[start : start + step]).to_batches()


def _take(rows: pa.Table | pa.RecordBatch, indices: pa.Array | np.ndarray) -> pa.Table:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.table(
            list(pool.map(lambda column: column.take(indices), rows.columns)), schema=rows.schema
        )
