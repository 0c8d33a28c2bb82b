"""A Parquet file as the cost model sees it, whether or not it has been written."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from ..layouts.parquet import ColumnLayout, Encoding, Parquet
from ..parquet.footer import CODEC_NAMES

SCHEMA_BYTES, FOOTER_ENTRY_BYTES, INDEXED_PAGE_BYTES = 150, 110, 40  # for each column


class ColumnSketch(NamedTuple):
    """In bytes for each row of the table."""

    layout: ColumnLayout
    stored: float
    unpacked: float  # once the codec is undone
    dictionary: float  # the part of `unpacked` that is dictionaries
    bloom_filter: float
    is_bytes: bool  # as text and decimals are, which take longer to decode than numbers

    def scaled(self, factor: float) -> Self:
        return self._replace(stored=self.stored * factor, unpacked=self.unpacked * factor)


@dataclass(frozen=True)
class Sketch:
    layout: Parquet
    columns: tuple[ColumnSketch, ...]
    rows: int
    files: int

    @classmethod
    def of(
        cls,
        layout: Parquet | None,
        keys: tuple[str, ...],
        footers: Sequence[pq.FileMetaData],
        rows: int,
        files: int,
    ) -> Self:
        """From the footers of some of its files. Another writer's rows are in the table's own order."""
        columns = column_sketches(footers, layout.columns if layout else ())
        group = math.ceil(sum(f.num_rows for f in footers) / sum(f.num_row_groups for f in footers))
        filtered = tuple(c.layout.path for c in columns if c.bloom_filter)
        layout = layout or Parquet(
            group_rows=group, page_rows=group, bloom_filters=filtered, partitions=keys
        )
        return cls(layout, columns, rows, files)

    @property
    def bytes(self) -> float:
        layout = self.layout
        filters = (c.bloom_filter for c in self.columns if c.layout.path in layout.bloom_filters)
        pages = self.rows / layout.page_rows if layout.page_index else 0
        groups = max(self.rows / layout.group_rows, self.files)
        upkeep = (
            SCHEMA_BYTES * self.files + FOOTER_ENTRY_BYTES * groups + INDEXED_PAGE_BYTES * pages
        )
        return self.rows * (sum(c.stored for c in self.columns) + sum(filters)) + upkeep * len(
            self.columns
        )

    @property
    def planned(self) -> Parquet:
        return replace(self.layout, columns=tuple(column.layout for column in self.columns))

    def but(self, **changes: object) -> Self:
        return replace(self, layout=replace(self.layout, **changes))  # type: ignore[arg-type]

    def with_columns(self, changed: Iterable[ColumnSketch]) -> Self:
        new = {column.layout.path: column for column in changed}
        return replace(self, columns=tuple(new.get(c.layout.path, c) for c in self.columns))


def footer_with(layout: Parquet, rows: pa.Table) -> pq.FileMetaData:
    sink = pa.BufferOutputStream()
    layout.write_batches(sink, rows.schema, rows.to_batches())
    return pq.read_metadata(pa.BufferReader(sink.getvalue()))


def column_sketches(
    footers: Sequence[pq.FileMetaData], known: Iterable[ColumnLayout]
) -> tuple[ColumnSketch, ...]:
    """Of files with one schema. They tell the settings of the columns that aren't `known`, less a codec's level."""
    layouts = {column.path: column for column in known}
    groups = [footer.row_group(n) for footer in footers for n in range(footer.num_row_groups)]
    rows = sum(group.num_rows for group in groups)

    def sketch(place: int, path: str, physical_type: str) -> ColumnSketch:
        chunks = [group.column(place) for group in groups]
        stored = sum(chunk.total_compressed_size for chunk in chunks)
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        dictionary = sum(
            c.data_page_offset - c.dictionary_page_offset for c in chunks if c.has_dictionary_page
        )
        filters = sum(chunk.bloom_filter_length or 0 for chunk in chunks)
        encoding: Encoding = "dictionary" if dictionary else "plain"
        codec = CODEC_NAMES.get(chunks[0].compression, chunks[0].compression.lower())
        dictionary *= unpacked / stored
        layout = layouts.get(path) or ColumnLayout(path, encoding, codec)
        sizes = stored / rows, unpacked / rows, dictionary / rows, filters / rows
        return ColumnSketch(layout, *sizes, "BYTE_ARRAY" in physical_type)

    return tuple(
        sketch(place, leaf.path, leaf.physical_type) for place, leaf in enumerate(footers[0].schema)
    )
