"""What a Parquet file is made of."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from ..data.intake.parquet_file import MAGIC, open_parquet
from ..errors import UserError
from ..parquet.pages import Page, chunk_start, read_pages
from ..parquet.scales import Scale, scales

if TYPE_CHECKING:
    from .filtering import Pruning


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    bytes: int
    share: float  # of all columns' bytes
    uncompressed_bytes: int
    codecs: list[str]
    encodings: list[str]
    groups_with_statistics: int  # or with only nulls, which need none
    least: str | None
    greatest: str | None
    nulls: int | None
    page_index: bool
    bloom_filter: bool
    # These two are read from the page headers of the column's largest chunk.
    page_versions: list[int]
    dictionary_overflowed: bool


@dataclass(frozen=True)
class RowGroup:
    rows: int
    offset: int
    bytes: int
    column_bytes: list[int]
    pages: list[list[Page]] | None  # for each column, if they were asked for


@dataclass(frozen=True)
class Inspection:
    file: str
    bytes: int
    magic: str
    footer_bytes: int
    writer: str
    format_version: str
    rows: int
    schema: dict[str, str]
    columns: list[Column]
    row_groups: list[RowGroup]
    where: Pruning | None
    other_files: int  # that hold its rows, if it is a summary

    @property
    def page_versions(self) -> list[int]:
        return sorted({version for column in self.columns for version in column.page_versions})


def inspect_file(path: Path, where: str | None, with_pages: bool) -> Inspection:
    with open_parquet(path) as parquet:
        footer, leaves = parquet.metadata, scales(parquet.metadata)
        groups = list(map(footer.row_group, range(footer.num_row_groups)))
        chunks = [list(map(group.column, range(len(leaves)))) for group in groups]
        row_groups = [
            _row_group(group.num_rows, row, path if with_pages else None)
            for group, row in zip(groups, chunks, strict=True)
        ]
        total = sum(group.bytes for group in row_groups)
        pruning = None
        if where is not None:
            from .filtering import prune  # late: the SQL parser takes a while to import

            pruning = prune(where, parquet)
        return Inspection(
            file=path.name,
            bytes=path.stat().st_size,
            magic=MAGIC.decode(),
            footer_bytes=footer.serialized_size,
            writer=footer.created_by or "unknown",
            format_version=footer.format_version,
            rows=footer.num_rows,
            schema={
                f.name: f"{f.type}{'' if f.nullable else ' not null'}" for f in parquet.schema_arrow
            },
            columns=[
                _column(path, s, [row[n] for row in chunks], total) for n, s in enumerate(leaves)
            ],
            row_groups=row_groups,
            where=pruning,
            other_files=len({chunk.file_path for row in chunks for chunk in row[:1]} - {"", None}),
        )


def _row_group(
    rows: int, chunks: list[pq.ColumnChunkMetaData], pages_from: Path | None
) -> RowGroup:
    sizes = [chunk.total_compressed_size for chunk in chunks]
    pages = [_pages(pages_from, chunk) for chunk in chunks] if pages_from else None
    return RowGroup(rows, chunk_start(chunks[0]) if chunks else 0, sum(sizes), sizes, pages)


def _column(path: Path, scale: Scale, chunks: list[pq.ColumnChunkMetaData], total: int) -> Column:
    statistics = [chunk.statistics for chunk in chunks]
    nulls = [s.null_count if s and s.has_null_count else None for s in statistics]
    ranges: list[Any] = list(filter(None, map(scale.range, statistics)))
    described = sum(
        bool(s and s.has_min_max) or n == chunk.num_values
        for s, n, chunk in zip(statistics, nulls, chunks, strict=True)
    )
    whole = ranges and described == len(chunks)
    size = sum(chunk.total_compressed_size for chunk in chunks)
    pages = _pages(path, max(chunks, key=lambda c: c.total_compressed_size)) if chunks else []
    by_dictionary = {"DICTIONARY" in page.encoding for page in pages if page.version}
    logical = scale.logical["Type"]
    return Column(
        name=scale.leaf.path,
        type=scale.leaf.physical_type + ("" if logical == "None" else f" ({logical})"),
        bytes=size,
        share=size / total if total else 0,
        uncompressed_bytes=sum(chunk.total_uncompressed_size for chunk in chunks),
        codecs=sorted({chunk.compression for chunk in chunks}),
        encodings=sorted(
            {name for names in {chunk.encodings for chunk in chunks} for name in names}
        ),
        groups_with_statistics=described,
        least=scale.show(min(least for least, _ in ranges)) if whole else None,
        greatest=scale.show(max(greatest for _, greatest in ranges)) if whole else None,
        nulls=None if None in nulls else sum(filter(None, nulls)),
        page_index=any(chunk.has_column_index or chunk.has_offset_index for chunk in chunks),
        bloom_filter=any(chunk.bloom_filter_offset for chunk in chunks),
        page_versions=sorted({page.version for page in pages if page.version}),
        dictionary_overflowed=by_dictionary == {True, False},
    )


def _pages(path: Path, chunk: pq.ColumnChunkMetaData) -> list[Page]:
    if chunk.file_path:  # in a folder's _metadata, which gathers the footers of its files
        return []
    try:
        return list(read_pages(path, chunk))
    except ValueError as error:
        raise UserError(
            f"{path} is damaged: in {chunk.path_in_schema}, {error}. Copy it again."
        ) from error
