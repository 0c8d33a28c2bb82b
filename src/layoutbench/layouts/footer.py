"""What a Parquet file's footer says."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

CODEC_NAMES = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


def codec_of(footer: pq.FileMetaData) -> str:
    codec = footer.row_group(0).column(0).compression
    return CODEC_NAMES.get(codec, codec.lower())


def group_ranges(path: Path, column: str) -> list[tuple[Any, Any] | None]:
    """Each row group's least and greatest value, or None where it has no statistics."""
    footer = pq.read_metadata(path)
    position = [leaf.path for leaf in footer.schema].index(column)
    groups = map(footer.row_group, range(footer.num_row_groups))
    statistics = (group.column(position).statistics for group in groups)
    return [(s.min, s.max) if s and s.has_min_max else None for s in statistics]


def leaves(schema: pa.Schema) -> list[pq.ColumnSchema]:
    """The columns that a Parquet file of this schema would have."""
    sink = pa.BufferOutputStream()
    pq.write_metadata(schema, sink)
    return list(pq.read_metadata(pa.BufferReader(sink.getvalue())).schema)


def leaf_types(schema: pa.Schema) -> dict[str, str]:
    return {leaf.path: leaf.physical_type for leaf in leaves(schema)}


def column_bytes(footer: pq.FileMetaData) -> dict[str, int]:
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    return {
        leaf.path: sum(group.column(n).total_compressed_size for group in groups)
        for n, leaf in enumerate(footer.schema)
    }
