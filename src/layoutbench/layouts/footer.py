"""What a Parquet file's footer and page headers say."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

CODEC_NAMES = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


class DataPage(NamedTuple):
    version: int
    values: int
    uncompressed_bytes: int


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


def data_pages(path: Path, chunk: pq.ColumnChunkMetaData) -> Iterator[DataPage]:
    from thriftpy2.protocol.compact import TCompactProtocol

    start = chunk.dictionary_page_offset or chunk.data_page_offset
    with path.open("rb") as file:
        file.seek(start)
        while file.tell() < start + chunk.total_compressed_size:
            header = _structs().PageHeader()
            TCompactProtocol(file).read_struct(header)
            file.seek(header.compressed_page_size, 1)
            if data := header.data_page_header or header.data_page_header_v2:
                version = 1 if header.data_page_header else 2
                yield DataPage(version, data.num_values, header.uncompressed_page_size)


@cache
def _structs() -> Any:
    import thriftpy2  # late: few processes read pages

    return thriftpy2.load(str(Path(__file__).with_name("pages.thrift")), "pages_thrift")
