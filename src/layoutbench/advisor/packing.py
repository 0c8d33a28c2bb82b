"""What makes a file small, tried on a sample: each column's encoding, and keys that break ties."""

import math
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..data.batches import Stream
from ..data.digest import raw
from ..data.kinds import is_time
from ..layouts.footer import column_bytes, leaf_types
from ..layouts.order import Bands, Order, SortedBy
from ..layouts.parquet import ColumnLayout, Encoding, Parquet, has_encoding
from ..layouts.sorting import can_sort, ordered

READERS: dict[str, tuple[Encoding, ...]] = {
    "common": ("dictionary", "plain"),
    "latest": ("dictionary", "plain", "delta", "split"),
}
# Engines filter and group a dictionary faster, so a column that is queried gives it up less readily.
QUERIED_BIAS = 0.9
LEAST_SAVING = 0.003  # for another key
MAX_TRIED_KEYS, KEPT_SHARE, LEAST_KEPT = 24, 0.6, 6


@dataclass(frozen=True)
class Packer:
    encodings: tuple[Encoding, ...]
    queried: Collection[str]
    threads: int
    scratch: Path

    def packed(self, layout: Parquet, rows: pa.Table) -> tuple[Parquet, int]:
        """With each column's best encoding for these rows, which are in order, and their size then."""
        sizes = self._sizes(layout, rows)

        def best(path: str) -> Encoding:
            bias = {"dictionary": QUERIED_BIAS if path in self.queried else 1}
            return min(
                sizes[path], key=lambda encoding: sizes[path][encoding] * bias.get(encoding, 1)
            )

        codecs = {column.path: column.codec for column in layout.columns}
        columns = tuple(
            ColumnLayout(path, best(path), codecs.get(path, layout.codec)) for path in sizes
        )
        return replace(layout, columns=columns), sum(sizes[c.path][c.encoding] for c in columns)

    def in_order(self, sample: pa.Table, order: Order) -> pa.Table:
        rows = Stream(sample.schema, lambda columns: sample.select(columns).to_batches())
        return pa.Table.from_batches(ordered(rows, order, self.scratch), sample.schema)

    def break_ties(
        self, keys: Sequence[str | Bands], layout: Parquet, sample: pa.Table, deadline: float
    ) -> Order:
        """Add the key that shrinks the sample most, again and again. A time may serve as the last
        key, in place of the source's order."""

        def size(layout: Parquet, order: Order) -> float:
            late = time.monotonic() > deadline
            return math.inf if late else size_with(layout, self.in_order(sample, order))

        def packed(keys: Sequence[str | Bands]) -> tuple[Parquet, int]:
            return self.packed(layout, self.in_order(sample, _order(keys)))

        free = [f for f in sample.schema if can_sort(f.type) and f.name not in keys]
        distinct = {f.name: pc.count_distinct(raw(sample[f.name]), "all").as_py() for f in free}
        layout, least = packed(keys)
        weights = _chunk_bytes(layout, sample)
        left = sorted(
            (name for name in distinct if distinct[name] > 1),
            key=lambda name: -weights.get(name, 0),
        )
        left = left[:MAX_TRIED_KEYS]
        keys, last = list(keys), []
        for name in [f.name for f in free if is_time(f.type)][:2]:
            if (found := packed([*keys, name]))[1] < least * (1 - LEAST_SAVING):
                (layout, least), last = found, [name]
        with ThreadPoolExecutor(self.threads) as pool:
            while left := [name for name in left if name not in (*keys, *last)]:
                orders = (_order([*keys, name, *last]) for name in left)
                sizes = dict(zip(left, pool.map(partial(size, layout), orders), strict=True))
                left.sort(key=sizes.__getitem__)
                if sizes[left[0]] == math.inf:
                    break
                found = packed([*keys, left[0], *last])
                if found[1] > least * (1 - LEAST_SAVING):
                    break
                (layout, least), keys = found, [*keys, left[0]]
                left = left[: max(LEAST_KEPT, int(len(left) * KEPT_SHARE) + 1)]
        return _order([*keys, *last])

    def _sizes(self, layout: Parquet, rows: pa.Table) -> dict[str, dict[Encoding, int]]:
        types = leaf_types(rows.schema)
        # pyarrow stores a dictionary column's own list of values only with that encoding.
        listed = tuple(f"{f.name}." for f in rows.schema if "dictionary<" in str(f.type))
        codecs = {column.path: column.codec for column in layout.columns}

        def sizes_with(encoding: Encoding) -> dict[str, int]:
            paths = [
                path
                for path, kind in types.items()
                if has_encoding(encoding, kind)
                and (encoding == "dictionary" or not f"{path}.".startswith(listed))
            ]
            columns = tuple(
                ColumnLayout(path, encoding, codecs.get(path, layout.codec)) for path in paths
            )
            found = _chunk_bytes(replace(layout, columns=columns), rows)
            return {path: found[path] for path in paths}

        with ThreadPoolExecutor(self.threads) as pool:
            found = dict(zip(self.encodings, pool.map(sizes_with, self.encodings), strict=True))
        return {
            path: {e: found[e][path] for e in self.encodings if path in found[e]} for path in types
        }


def size_with(layout: Parquet, rows: pa.Table) -> int:
    return sum(_chunk_bytes(layout, rows).values())


def _order(keys: Sequence[str | Bands]) -> Order:
    return SortedBy(*keys) if keys else None


def _chunk_bytes(layout: Parquet, rows: pa.Table) -> dict[str, int]:
    sink = pa.BufferOutputStream()
    layout.write_batches(sink, rows.schema, rows.to_batches())
    return column_bytes(pq.read_metadata(pa.BufferReader(sink.getvalue())))
