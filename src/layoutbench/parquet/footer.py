"""What a Parquet file's footer says."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

CODEC_NAMES = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


def codec_of(footer: pq.FileMetaData) -> str:
    codec = footer.row_group(0).column(0).compression
    return CODEC_NAMES.get(codec, codec.lower())


def empty_footer(schema: pa.Schema, **options: Any) -> pq.FileMetaData:
    """What a Parquet file of this schema would declare."""
    sink = pa.BufferOutputStream()
    pq.write_metadata(schema, sink, **options)
    return pq.read_metadata(pa.BufferReader(sink.getvalue()))


def leaf_types(schema: pa.Schema, *, int96: bool = False) -> dict[str, str]:
    footer = empty_footer(schema, use_deprecated_int96_timestamps=int96)
    return {leaf.path: leaf.physical_type for leaf in footer.schema}


def column_bytes(footer: pq.FileMetaData) -> dict[str, int]:
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    return {
        leaf.path: sum(group.column(n).total_compressed_size for group in groups)
        for n, leaf in enumerate(footer.schema)
    }
