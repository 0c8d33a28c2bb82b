"""One Parquet file, with every setting stated or with a writer's defaults."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import pyarrow as pa
import pyarrow.parquet as pq

from .. import sql
from ..data.batches import Rows, prefetch, regrouped
from ..data.dataset import Dataset
from ..errors import Unsupported
from ..parquet.footer import codec_of, leaf_types
from ..storage.location import Location
from .layout import Codec, Layout, split_codec
from .order import Order, SortedBy, SortKey
from .sorting import IN_MEMORY_BYTES, ordered

Encoding = Literal["dictionary", "plain", "delta", "split"]
# For each physical type, the encodings that it has besides plain and dictionary.
ENCODINGS = {
    "delta": {
        **dict.fromkeys(["INT32", "INT64"], "DELTA_BINARY_PACKED"),
        "BYTE_ARRAY": "DELTA_BYTE_ARRAY",
    },
    "split": dict.fromkeys(["INT32", "INT64", "FLOAT", "DOUBLE"], "BYTE_STREAM_SPLIT"),
}
PART, ANY_PART = "part-0.parquet", r"part-0(-\d{5,})?\.parquet"  # unlike other writers' names
BLOOM_FALSE_POSITIVES = 0.01
PYARROW_GROUP_ROWS = 1 << 20


@dataclass(frozen=True)
class ColumnLayout:
    """Settings of a column's own."""

    path: str  # as Parquet names it, down to the leaf
    encoding: Encoding
    codec: Codec


@dataclass(frozen=True)
class Parquet(Layout):
    codec: Codec = "zstd-3"
    order: Order = None
    group_rows: int = 131_072
    groups: int | None = None  # a number of equal row groups, in place of `group_rows`
    encoding: Encoding = "dictionary"
    statistics: bool = True
    no_statistics: tuple[str, ...] = ()  # for these columns, if the others have them
    page_rows: int = 20_000
    page_bytes: int = 1 << 20
    dictionary_bytes: int = 1 << 20
    page_version: Literal[1, 2] = 1
    format_version: Literal["1.0", "2.6"] = "2.6"
    page_index: bool = False
    bloom_filters: tuple[str, ...] = ()  # on these columns
    columns: tuple[ColumnLayout, ...] = ()
    # For a plan: the keys of the folder that `rewrite` makes. None keeps the input's.
    partitions: tuple[str, ...] | None = None
    file_rows: int | None = None  # at most, in whole groups, where a folder is written
    # What the footer says of the rows. None of it changes them.
    sorting_columns: tuple[SortKey, ...] = ()
    utc_times: bool = False  # times of day
    int96: bool = False  # for all timestamps, which then have no statistics

    @property
    def whole_file_rows(self) -> int | None:
        return self.file_rows and max(self.file_rows // self.group_rows, 1) * self.group_rows

    def declaring_order(self) -> Parquet:
        """Only an order of the whole file. The format allows one for each row group, but
        DataFusion takes that for the file's, and then skips an ORDER BY."""
        keys = self.order.keys if isinstance(self.order, SortedBy) else ()
        plain = itertools.takewhile(lambda key: isinstance(key, str), keys)
        return replace(self, sorting_columns=tuple(SortKey(str(key)) for key in plain))

    def bind(self, dataset: Dataset) -> Self:
        """With columns in place of roles, and rows in place of a number of groups."""
        return replace(
            self,
            order=self.order and self.order.renamed(dataset.column),
            group_rows=math.ceil(dataset.rows / self.groups) if self.groups else self.group_rows,
            groups=None,
            bloom_filters=tuple(map(dataset.column, self.bloom_filters)),
        )

    def write(self, rows: Rows, to: Location) -> None:
        scratch = Path() if to.is_remote else to.path.parent
        self._write_file(to, rows.schema, prefetch(ordered(rows, self.order, scratch)))

    def write_folder(self, rows: Rows, folder: Path) -> list[Path]:
        """The files, among which the ordered rows are cut."""
        if not (file_rows := self.whole_file_rows):
            self.write(rows, Location.of(folder / PART))
            return [folder / PART]
        folder.mkdir(parents=True, exist_ok=True)
        groups = regrouped(prefetch(ordered(rows, self.order, folder)), self.group_rows)
        paths: list[Path] = []
        while (first := next(groups, None)) or not paths:
            own = [first] if first else []
            rest = itertools.islice(groups, file_rows // self.group_rows - 1)
            batches = (b for group in itertools.chain(own, rest) for b in group.to_batches())
            paths.append(folder / f"part-0-{len(paths):05}.parquet")
            self._write_file(Location.of(paths[-1]), rows.schema, batches)
        return paths

    def _write_file(
        self, to: Location, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
    ) -> None:
        with to.create() as sink:
            self.write_batches(sink, schema, batches)
        self.require(to)

    def write_batches(
        self, sink: Path | pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
    ) -> None:
        """In the order given."""
        with pq.ParquetWriter(sink, schema, **self.pyarrow_options(schema)) as writer:
            for group in regrouped(batches, self.group_rows):
                writer.write_table(group, row_group_size=self.group_rows)

    def pyarrow_options(self, schema: pa.Schema) -> dict[str, Any]:
        """pyarrow's defaults change between versions, so none is relied on."""
        codec, level = split_codec(self.codec)
        options: dict[str, Any] = {
            "compression": codec,
            "compression_level": level,
            "version": self.format_version,
            "data_page_version": f"{self.page_version}.0",
            "data_page_size": self.page_bytes,
            "max_rows_per_page": self.page_rows,
            "use_dictionary": True,
            "dictionary_pagesize_limit": self.dictionary_bytes,
            "write_statistics": self.statistics,
            "write_page_index": self.page_index,
            "write_page_checksum": False,
        }
        if self.no_statistics:
            left_out = set(self.no_statistics)
            options["write_statistics"] = [p for p in leaf_types(schema) if p not in left_out]
        if self.sorting_columns:
            paths = list(leaf_types(schema))
            options["sorting_columns"] = [
                pq.SortingColumn(paths.index(key.column), key.descending, key.nulls_first)
                for key in self.sorting_columns
            ]
        if self.int96:
            options["use_deprecated_int96_timestamps"] = True
        if self.utc_times:
            options["write_time_adjusted_to_utc"] = True
        if self.bloom_filters:
            size = {"ndv": self.group_rows, "fpp": BLOOM_FALSE_POSITIVES}
            options["bloom_filter_options"] = dict.fromkeys(self.bloom_filters, size)
        if self.encoding != "dictionary" or self.columns:
            options |= self._column_options(leaf_types(schema, int96=self.int96))
        return options

    def require(self, written: Location) -> None:
        """Writers don't always do as they are asked, and no file may stand under a false label."""
        with written.open_parquet() as file:
            footer = file.metadata
        groups = math.ceil(footer.num_rows / self.group_rows)
        if footer.num_row_groups != groups:
            raise Unsupported(f"The writer made {footer.num_row_groups} row groups, not {groups}")
        if groups and not self.columns and codec_of(footer) != split_codec(self.codec)[0]:
            raise Unsupported(f"The writer used the codec {codec_of(footer)}, not {self.codec}")

    def _column_options(self, types: dict[str, str]) -> dict[str, Any]:
        own = {column.path: column for column in self.columns if types.get(column.path) != "INT96"}
        every = [own.get(path) or ColumnLayout(path, self.encoding, self.codec) for path in types]
        options: dict[str, Any] = {
            "use_dictionary": [c.path for c in every if c.encoding == "dictionary"] or False,
            "column_encoding": {
                c.path: _encoding(c.encoding, types[c.path])
                for c in every
                if c.encoding != "dictionary"
            }
            or None,
        }
        if any(column.codec != self.codec for column in every):
            codecs = {column.path: split_codec(column.codec) for column in every}
            options["compression"] = {path: name for path, (name, _) in codecs.items()}
            options["compression_level"] = {
                path: level for path, (_, level) in codecs.items() if level
            } or None
        return options


def encodable(schema: pa.Schema, encoding: Encoding) -> set[str]:
    """The columns that can have this encoding and lose nothing: only Parquet's dictionary holds
    the list of values of Arrow's."""
    listed = tuple(f"{field.name}." for field in schema if "dictionary<" in str(field.type))
    return {
        path
        for path, kind in leaf_types(schema).items()
        if encoding == "dictionary"
        or (kind in ENCODINGS.get(encoding, [kind]) and not f"{path}.".startswith(listed))
    }


def _encoding(encoding: Encoding, physical_type: str) -> str:
    if encoding != "plain" and physical_type not in ENCODINGS[encoding]:
        raise Unsupported(f"Parquet has no {encoding} encoding for a column of {physical_type}")
    return "PLAIN" if encoding == "plain" else ENCODINGS[encoding][physical_type]


@dataclass(frozen=True)
class WriterDefaults(Layout):
    """What a library writes when it is given no options."""

    writer: Literal["pyarrow", "polars", "duckdb", "pandas"]

    @property
    def library(self) -> str:
        return self.writer

    format = "parquet"

    def write(self, dataset: Dataset, to: Location) -> None:
        path = to.path
        match self.writer:
            case "pyarrow":
                # `write_table` would need the whole table, and splits it in the same way.
                with pq.ParquetWriter(path, dataset.schema) as writer:
                    for group in regrouped(prefetch(dataset.batches()), PYARROW_GROUP_ROWS):
                        writer.write_table(group)
            case "pandas":
                import pandas as pd

                dataset.table().to_pandas(
                    types_mapper=pd.ArrowDtype, ignore_metadata=True
                ).to_parquet(path)
            case "polars":
                import polars as pl

                if dataset.memory_bytes() > IN_MEMORY_BYTES:
                    pl.scan_parquet(dataset.path, glob=False).sink_parquet(path)
                else:  # in one chunk, so that the prepared table's row groups have no say
                    pl.read_parquet(dataset.path, glob=False).rechunk().write_parquet(path)
            case "duckdb":
                source = sql.read_parquet(dataset.path)
                # It would buffer a quarter of the machine's memory. The file is the same.
                limit = 10**9 + 10**6 * dataset.memory_bytes() // dataset.rows
                with sql.connect(
                    memory_limit=f"{limit}B", temp_directory=f"{path}.spill"
                ) as connection:
                    connection.execute(
                        f"COPY (FROM {source}) TO {sql.literal(path)} (FORMAT parquet)"
                    )
