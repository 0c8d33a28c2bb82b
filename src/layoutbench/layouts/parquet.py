"""Writing Parquet with every setting stated, and reading back what was written."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import Unsupported
from .layout import Parquet, split_codec
from .order import regrouped

FOOTER_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


def writer_options(layout: Parquet) -> dict[str, Any]:
    """For pyarrow, whose defaults change between versions."""
    codec, level = split_codec(layout.codec)
    return {
        "compression": codec,
        "compression_level": level,
        "version": "2.6",
        "data_page_version": "1.0",
        "data_page_size": 1 << 20,
        "max_rows_per_page": 20_000,
        "use_dictionary": True,
        "dictionary_pagesize_limit": 1 << 20,
        "write_statistics": True,
        "write_page_index": False,
        "write_page_checksum": False,
    }


def write_parquet(
    path: Path, layout: Parquet, schema: pa.Schema, batches: Iterable[pa.RecordBatch], rows: int
) -> None:
    group_rows = layout.rows_per_group(rows)
    with pq.ParquetWriter(path, schema, **writer_options(layout)) as writer:
        for group in regrouped(batches, group_rows):
            writer.write_table(group, row_group_size=group_rows)


def require_layout(path: Path, layout: Parquet) -> None:
    """Writers don't always do as they are asked, and a file mustn't stand under a false label."""
    footer = pq.read_metadata(path)
    groups = math.ceil(footer.num_rows / layout.rows_per_group(footer.num_rows))
    if footer.num_row_groups != groups:
        raise Unsupported(f"The writer made {footer.num_row_groups} row groups, not {groups}")
    written = footer.row_group(0).column(0).compression
    if FOOTER_CODECS.get(written, written.lower()) != split_codec(layout.codec)[0]:
        raise Unsupported(f"The writer used the codec {written}, not {layout.codec}")


def footer_bytes(path: Path) -> int:
    return pq.read_metadata(path).serialized_size


def group_ranges(path: Path, column: str) -> list[tuple[Any, Any] | None]:
    """Each row group's least and greatest value, or None where it has no statistics."""
    footer = pq.read_metadata(path)
    position = [leaf.path for leaf in footer.schema].index(column)
    groups = map(footer.row_group, range(footer.num_row_groups))
    statistics = (group.column(position).statistics for group in groups)
    return [(s.min, s.max) if s and s.has_min_max else None for s in statistics]
