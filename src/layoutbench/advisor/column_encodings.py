"""Each column's encoding and codec, tried on a sample."""

import itertools
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from ..layouts.layout import Codec
from ..layouts.parquet import ColumnLayout, Encoding, Parquet, encodable
from ..parquet.footer import column_bytes, leaf_types
from .sketch import ColumnSketch, column_sketches, footer_with


class Readers(NamedTuple):
    encodings: tuple[Encoding, ...]
    quick_codecs: tuple[Codec, ...]  # stronger than the default, at little cost
    slow_codecs: tuple[Codec, ...]
    page_bytes: int  # for the smallest file


# zstd searches a small page harder, but delta encoding leaves repeats that only a large one shows.
SMALL_PAGE_BYTES, LARGE_PAGE_BYTES = 1 << 17, 1 << 24
READERS = {
    "common": Readers(
        ("dictionary", "plain"), ("zstd-9",), ("zstd-16", "zstd-19"), SMALL_PAGE_BYTES
    ),
    # Spark needs a plug-in for brotli.
    "latest": Readers(
        ("dictionary", "plain", "delta", "split"),
        ("brotli-5", "zstd-9"),
        ("zstd-19", "brotli-10"),
        LARGE_PAGE_BYTES,
    ),
}
# It comes close to zstd 19's sizes in a tenth of the time, where zstd 3 ranks orders otherwise.
LIKE_STRONG_CODECS = "brotli-5"
QUICK_TO_READ = ("none", "snappy", "zstd-3")
# Engines filter and group a dictionary faster, so a column that is queried gives it up only to
# save this share of the file. Sorted, it is tiny either way.
DICTIONARY_WORTH = 0.015
HEAVY_SHARE = 0.15  # of the bytes, for a column to be tried on a long run
CLOSE = 1.2  # an encoding within this of the best may pass it under a strong codec

DICTIONARY_TIE = 1.001
LEAST_STEP = 0.99  # of a column's bytes, for a stronger codec to count

Clock = Callable[[], float]
Columns = tuple[ColumnLayout, ...]


class Option(NamedTuple):
    bytes: int
    seconds: float
    columns: Columns


@dataclass(frozen=True)
class EncodingChooser:
    readers: Readers
    queried: Collection[str]
    threads: int
    clock: Clock = time.monotonic

    def encoded(self, layout: Parquet, rows: pa.Table) -> tuple[Parquet, int]:
        """With each column's best encoding for these rows, which are in order, and their size then."""
        sizes = self._sizes(layout, rows)
        costs = self._costs(sizes)
        best = {c.path: c for c in sorted(costs, key=costs.__getitem__, reverse=True)}
        columns = tuple(best[path] for path in leaf_types(rows.schema))
        return replace(layout, columns=columns), sum(sizes[column] for column in columns)

    def quicker(self, layout: Parquet, rows: pa.Table) -> list[ColumnSketch]:
        """Each column in every setting that is quick to read."""

        def sketches(encoding: Encoding, codec: Codec) -> tuple[ColumnSketch, ...]:
            columns = _all_with(encoding, rows.schema, lambda _: codec)
            plain = replace(layout, columns=columns, bloom_filters=())
            return column_sketches([footer_with(plain, rows)], columns)

        settings = itertools.product(READERS["common"].encodings, QUICK_TO_READ)
        with ThreadPoolExecutor(self.threads) as pool:
            return [c for found in pool.map(lambda s: sketches(*s), settings) for c in found]

    def compressed(
        self, layout: Parquet, rows: pa.Table, *, seconds: float, enough: float
    ) -> Parquet:
        """With stronger codecs, until the rows take only `enough` bytes or `seconds` to write."""
        light, size = self.encoded(layout, rows)
        if size <= enough:
            return light
        return allot(layout, self.options(layout, rows, 2 * seconds), seconds, enough)[0]

    def options(
        self,
        layout: Parquet,
        rows: pa.Table,
        seconds: float,
        longer: Callable[[str], pa.Table] | None = None,
    ) -> list[list[Option]]:
        """For each column, its light setting and then stronger ones. Slow codecs are tried for
        `seconds`, on the largest columns first. `longer` gives a long run of a column: zstd finds
        far more in a large page than a short sample shows, and then another encoding may win."""
        deadline = self.clock() + seconds
        light, total = self.encoded(layout, rows)
        rough = self._sizes(replace(layout, codec=LIKE_STRONG_CODECS, columns=()), rows)
        sizes = chunk_bytes(light, rows)
        paths = {name: leaf_types(rows.select([name]).schema) for name in rows.schema.names}
        weights = {name: sum(sizes[path] for path in paths[name]) for name in paths}

        def options_for(name: str) -> list[Option]:
            long = longer and weights[name] > HEAVY_SHARE * total and longer(name)
            values, queried = long or rows.select([name]), name in self.queried

            def tried(columns: Columns, codec: Codec | None = None) -> Option:
                columns = tuple(replace(c, codec=codec or c.codec) for c in columns)
                started, scale = time.thread_time(), len(rows) / len(values)
                size = size_with(replace(layout, columns=columns, bloom_filters=()), values)
                return Option(round(size * scale), (time.thread_time() - started) * scale, columns)

            found = [tried(tuple(c for c in light.columns if c.path in paths[name]))]
            encoded = [found[0].columns] if queried else self._close_encodings(values.schema, rough)
            quick, slow = (
                # Only zstd is quick to read.
                [codec for codec in codecs if not queried or codec.startswith("zstd")]
                for codecs in (self.readers.quick_codecs, self.readers.slow_codecs)
            )
            found += [tried(columns, codec) for columns in encoded for codec in quick]
            if long:
                encoded, slow = [min(found, key=lambda option: option.bytes).columns], slow[:1]
            pairs = itertools.product(slow, encoded)
            return found + [tried(c, codec) for codec, c in pairs if self.clock() < deadline]

        names = sorted(weights, key=weights.__getitem__, reverse=True)
        with ThreadPoolExecutor(self.threads) as pool:
            found = dict(zip(names, pool.map(options_for, names), strict=True))
        return [found[name] for name in rows.schema.names]

    def _close_encodings(self, schema: pa.Schema, sizes: dict[ColumnLayout, int]) -> list[Columns]:
        every = (_all_with(e, schema, lambda _: LIKE_STRONG_CODECS) for e in self.readers.encodings)
        totals = {columns: sum(sizes[c] for c in columns) for columns in every}
        ranked = sorted(totals, key=totals.__getitem__)
        return [columns for columns in ranked[:2] if totals[columns] <= CLOSE * totals[ranked[0]]]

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

    def _costs(self, sizes: dict[ColumnLayout, int]) -> dict[ColumnLayout, float]:
        """Sizes, with a charge for giving up a dictionary."""
        file = sum(size for column, size in sizes.items() if column.encoding == "dictionary")
        return {
            column: size
            if column.encoding == "dictionary"
            else DICTIONARY_TIE * size + DICTIONARY_WORTH * file * (column.path in self.queried)
            for column, size in sizes.items()
        }


def allot(
    layout: Parquet, options: list[list[Option]], seconds: float, enough: float = 0
) -> tuple[Parquet, int]:
    """From each column's first option, take the step that saves most bytes a second, and so on.
    Returns the size too."""
    chosen = [found[0] for found in options]
    while sum(option.bytes for option in chosen) > enough:
        spare = seconds - sum(option.seconds for option in chosen)
        steps = [
            ((now.bytes - option.bytes) / max(option.seconds - now.seconds, 1e-4), place, option)
            for place, now in enumerate(chosen)
            for option in options[place]
            if option.bytes < LEAST_STEP * now.bytes and option.seconds - now.seconds <= spare
        ]
        if not steps:
            break
        _, place, option = max(steps, key=lambda step: step[0])
        chosen[place] = option
    columns = tuple(column for option in chosen for column in option.columns)
    return replace(layout, columns=columns), sum(option.bytes for option in chosen)


def size_with(layout: Parquet, rows: pa.Table) -> int:
    return sum(chunk_bytes(layout, rows).values())


def chunk_bytes(layout: Parquet, rows: pa.Table) -> dict[str, int]:
    return column_bytes(footer_with(layout, rows))


def _all_with(encoding: Encoding, schema: pa.Schema, codec: Callable[[str], Codec]) -> Columns:
    """Columns that can't have the encoding get a dictionary."""
    allowed = encodable(schema, encoding)
    return tuple(
        ColumnLayout(path, encoding if path in allowed else "dictionary", codec(path))
        for path in leaf_types(schema)
    )
