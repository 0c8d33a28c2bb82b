"""What a Parquet file's footer says."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.filters import Filter

CODEC_NAMES = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


def codec_of(footer: pq.FileMetaData) -> str:
    codec = footer.row_group(0).column(0).compression
    return CODEC_NAMES.get(codec, codec.lower())


def rows_left(footer: pq.FileMetaData, where: Filter) -> int:
    """In the row groups that statistics can't rule out for a filter on one column."""
    ranges = enumerate(group_ranges(footer, where[0].column))
    return sum(footer.row_group(n).num_rows for n, found in ranges if may_match(found, where))


def may_match(found: tuple[Any, Any] | None, where: Filter) -> bool:
    return found is None or all(condition.allows(*found) for condition in where)


def group_ranges(footer: pq.FileMetaData, column: str) -> list[tuple[Any, Any] | None]:
    """Each row group's least and greatest value, or None where it has no statistics."""
    position = [leaf.path for leaf in footer.schema].index(column)
    groups = map(footer.row_group, range(footer.num_row_groups))
    statistics = (group.column(position).statistics for group in groups)
    return [(s.min, s.max) if s and s.has_min_max else None for s in statistics]


def empty_footer(schema: pa.Schema, **options: Any) -> pq.FileMetaData:
    """What a Parquet file of this schema would declare."""
    sink = pa.BufferOutputStream()
    pq.write_metadata(schema, sink, **options)
    return pq.read_metadata(pa.BufferReader(sink.getvalue()))


def leaf_types(schema: pa.Schema) -> dict[str, str]:
    return {leaf.path: leaf.physical_type for leaf in empty_footer(schema).schema}


def column_bytes(footer: pq.FileMetaData) -> dict[str, int]:
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    return {
        leaf.path: sum(group.column(n).total_compressed_size for group in groups)
        for n, leaf in enumerate(footer.schema)
    }
