"""Each column's encoding and codec, tried on a sample."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..layouts.footer import column_bytes, leaf_types
from ..layouts.layout import Codec
from ..layouts.parquet import ColumnLayout, Encoding, Parquet, encodable


class Readers(NamedTuple):
    encodings: tuple[Encoding, ...]
    strong_codecs: tuple[Codec, ...]  # quickest first
    page_bytes: int  # for the smallest file


# zstd searches a small page harder, but delta encoding leaves repeats that only a large one shows.
SMALL_PAGE_BYTES, LARGE_PAGE_BYTES = 1 << 17, 1 << 24
READERS = {
    "common": Readers(("dictionary", "plain"), ("zstd-9", "zstd-16", "zstd-19"), SMALL_PAGE_BYTES),
    # Spark needs a plug-in for brotli.
    "latest": Readers(
        ("dictionary", "plain", "delta", "split"),
        ("brotli-5", "zstd-9", "zstd-19", "brotli-10"),
        LARGE_PAGE_BYTES,
    ),
}
# It comes close to zstd 19's sizes in a tenth of the time, where zstd 3 ranks orders otherwise.
LIKE_STRONG_CODECS = "brotli-5"
# Engines filter and group a dictionary faster, so a column that is queried gives it up less readily.
QUERIED_BIAS = 0.9
HEAVY_SHARE = 0.08
CLOSE = 1.2  # an encoding within this of the best may pass it under a strong codec


class _Option(NamedTuple):
    bytes: int
    seconds: float
    columns: tuple[ColumnLayout, ...]


@dataclass(frozen=True)
class Packer:
    readers: Readers
    queried: Collection[str]
    threads: int

    def packed(self, layout: Parquet, rows: pa.Table) -> tuple[Parquet, int]:
        """With each column's best encoding for these rows, which are in order, and their size then."""
        sizes = self._sizes(layout, rows)
        best = {
            c.path: c for c in sorted(sizes, key=lambda c: sizes[c] * self._bias(c), reverse=True)
        }
        columns = tuple(best[path] for path in leaf_types(rows.schema))
        return replace(layout, columns=columns), sum(sizes[column] for column in columns)

    def compressed(
        self,
        layout: Parquet,
        rows: pa.Table,
        *,
        seconds: float,
        enough: float = 0,
        longer: Callable[[str], pa.Table] | None = None,
    ) -> tuple[Parquet, int]:
        """Stronger codecs where they save most for their time, until the rows take only `enough`
        bytes, or writing them would take over `seconds`. `longer` gives a long run of a column:
        zstd finds far more in a large page than a short sample shows."""
        light, total = self.packed(layout, rows)
        rough = self._sizes(replace(layout, codec=LIKE_STRONG_CODECS, columns=()), rows)

        def options(name: str) -> list[_Option]:
            column = rows.select([name])
            paths = leaf_types(column.schema)

            def tried(columns: tuple[ColumnLayout, ...], values: pa.Table = column) -> _Option:
                started, scale = time.thread_time(), len(rows) / len(values)
                size = size_with(replace(layout, columns=columns, bloom_filters=()), values)
                return _Option(round(size * scale), (time.thread_time() - started) * scale, columns)

            found = [tried(tuple(c for c in light.columns if c.path in paths))]
            encoded = {
                columns: sum(rough[c] * self._bias(c) for c in columns)
                for encoding in self.readers.encodings
                for columns in [_all_with(encoding, column.schema, lambda _: LIKE_STRONG_CODECS)]
            }
            for columns in sorted(encoded, key=encoded.__getitem__)[:2]:
                if encoded[columns] > CLOSE * min(encoded.values()):
                    break
                for codec in self.readers.strong_codecs:
                    if name in self.queried and not codec.startswith("zstd"):  # slow to read
                        continue
                    found.append(tried(tuple(replace(c, codec=codec) for c in columns)))
                    if found[-1].seconds > seconds / 3:
                        break
                if longer and found[0].bytes > HEAVY_SHARE * total:
                    found.append(
                        tried(tuple(replace(c, codec="zstd-19") for c in columns), longer(name))
                    )
            return found

        with ThreadPoolExecutor(self.threads) as pool:
            chosen = _allot(list(pool.map(options, rows.schema.names)), seconds, enough)
        columns = tuple(column for option in chosen for column in option.columns)
        return replace(layout, columns=columns), sum(option.bytes for option in chosen)

    def _sizes(self, layout: Parquet, rows: pa.Table) -> dict[ColumnLayout, int]:
        """For every column with every encoding that it can have."""
        codecs = {column.path: column.codec for column in layout.columns}

        def sizes_with(encoding: Encoding) -> dict[ColumnLayout, int]:
            columns = _all_with(encoding, rows.schema, lambda path: codecs.get(path, layout.codec))
            found = chunk_bytes(replace(layout, columns=columns), rows)
            return {column: found[column.path] for column in columns}

        with ThreadPoolExecutor(self.threads) as pool:
            return {
                c: n
                for found in pool.map(sizes_with, self.readers.encodings)
                for c, n in found.items()
            }

    def _bias(self, column: ColumnLayout) -> float:
        """A dictionary also wins ties."""
        if column.encoding != "dictionary":
            return 1
        return QUERIED_BIAS if column.path in self.queried else 0.999


def _allot(options: list[list[_Option]], seconds: float, enough: float) -> list[_Option]:
    """From each column's first option, take the step that saves most bytes a second, and so on."""
    chosen = [found[0] for found in options]
    while sum(option.bytes for option in chosen) > enough:
        spare = seconds - sum(option.seconds for option in chosen)
        steps = [
            ((now.bytes - option.bytes) / max(option.seconds - now.seconds, 1e-4), place, option)
            for place, now in enumerate(chosen)
            for option in options[place]
            if option.bytes < 0.99 * now.bytes and option.seconds - now.seconds <= spare
        ]
        if not steps:
            break
        _, place, option = max(steps, key=lambda step: step[0])
        chosen[place] = option
    return chosen


def size_with(layout: Parquet, rows: pa.Table) -> int:
    return sum(chunk_bytes(layout, rows).values())


def chunk_bytes(layout: Parquet, rows: pa.Table) -> dict[str, int]:
    sink = pa.BufferOutputStream()
    layout.write_batches(sink, rows.schema, rows.to_batches())
    return column_bytes(pq.read_metadata(pa.BufferReader(sink.getvalue())))


def _all_with(
    encoding: Encoding, schema: pa.Schema, codec: Callable[[str], Codec]
) -> tuple[ColumnLayout, ...]:
    """Columns that can't have the encoding get a dictionary."""
    allowed = encodable(schema, encoding)
    return tuple(
        ColumnLayout(path, encoding if path in allowed else "dictionary", codec(path))
        for path in leaf_types(schema)
    )
