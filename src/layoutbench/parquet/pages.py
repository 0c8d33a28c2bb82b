"""The page headers of a Parquet column chunk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

ENCODINGS = {
    0: "PLAIN",
    2: "PLAIN_DICTIONARY",
    3: "RLE",
    4: "BIT_PACKED",
    5: "DELTA_BINARY_PACKED",
    6: "DELTA_LENGTH_BYTE_ARRAY",
    7: "DELTA_BYTE_ARRAY",
    8: "RLE_DICTIONARY",
    9: "BYTE_STREAM_SPLIT",
}
HEADER_FIELDS = {
    "data v1": "data_page_header",
    "data v2": "data_page_header_v2",
    "dictionary": "dictionary_page_header",
}


@dataclass(frozen=True)
class Page:
    type: str  # a key of HEADER_FIELDS, or "index"
    encoding: str
    values: int
    bytes: int  # in the file, with its header
    uncompressed_bytes: int  # without its header

    @property
    def version(self) -> int | None:
        return {"data v1": 1, "data v2": 2}.get(self.type)


def chunk_start(chunk: pq.ColumnChunkMetaData) -> int:
    """Writers put 0 for the offset of a page that the chunk doesn't have."""
    return min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)), default=0)


def read_pages(path: Path, chunk: pq.ColumnChunkMetaData) -> Iterator[Page]:
    """Raises `ValueError` at a damaged header."""
    from thriftpy2.protocol.compact import TCompactProtocol

    position = chunk_start(chunk)
    end = position + chunk.total_compressed_size
    with path.open("rb") as file:
        while position < end:
            header = _structs().PageHeader()
            file.seek(position)
            try:
                TCompactProtocol(file).read_struct(header)
                size = file.tell() - position + header.compressed_page_size
            except Exception as error:  # Thrift fails in many ways on bytes that aren't Thrift
                raise ValueError(f"the page header at byte {position:,} is damaged") from error
            if header.compressed_page_size < 0:
                raise ValueError(f"the page header at byte {position:,} is damaged")
            position += size
            yield _page(header, size)


def data_pages(path: Path, chunk: pq.ColumnChunkMetaData) -> Iterator[Page]:
    return (page for page in read_pages(path, chunk) if page.version)


def _page(header: Any, size: int) -> Page:
    for kind, field in HEADER_FIELDS.items():
        if found := getattr(header, field):
            encoding = ENCODINGS.get(found.encoding, f"encoding {found.encoding}")
            return Page(kind, encoding, found.num_values, size, header.uncompressed_page_size)
    return Page("index", "", 0, size, header.uncompressed_page_size)


@cache
def _structs() -> Any:
    import thriftpy2  # late: few processes read pages

    return thriftpy2.load(str(Path(__file__).with_name("pages.thrift")), "pages_thrift")
