"""One Parquet file, with every setting stated or with a writer's defaults."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from .. import sql
from ..data.dataset import Dataset, is_text
from ..errors import Unsupported
from .footer import codec_of
from .layout import Codec, Layout, split_codec
from .order import Order, ordered, regrouped

Encoding = Literal["dictionary", "plain", "delta", "split"]
BLOOM_FALSE_POSITIVES = 0.01


class ParquetData(Layout):
    """Any layout that engines read as Parquet."""

    @property
    def suffix(self) -> str:
        return ".parquet"


@dataclass(frozen=True)
class Parquet(ParquetData):
    codec: Codec = "zstd-3"
    order: Order = None
    group_rows: int = 131_072
    groups: int | None = None  # a number of equal row groups, in place of `group_rows`
    encoding: Encoding = "dictionary"
    statistics: bool = True
    page_rows: int = 20_000
    page_version: Literal[1, 2] = 1
    format_version: Literal["1.0", "2.6"] = "2.6"
    page_index: bool = False
    bloom_filter: str | None = None  # on this column

    def write(self, path: Path, dataset: Dataset) -> None:
        self.write_batches(path, dataset, ordered(dataset, self.order))
        self.require(path)

    def write_batches(
        self, path: Path, dataset: Dataset, batches: Iterable[pa.RecordBatch]
    ) -> None:
        """`dataset` gives the roles and the number of rows."""
        group_rows = self.rows_per_group(dataset.rows)
        groups = regrouped(batches, group_rows)
        first = next(groups)
        with pq.ParquetWriter(path, first.schema, **self.pyarrow_options(dataset)) as writer:
            writer.write_table(first, row_group_size=group_rows)
            del first
            for group in groups:
                writer.write_table(group, row_group_size=group_rows)

    def rows_per_group(self, rows: int) -> int:
        return math.ceil(rows / self.groups) if self.groups else self.group_rows

    def pyarrow_options(self, dataset: Dataset) -> dict[str, Any]:
        """pyarrow's defaults change between versions, so none is relied on."""
        codec, level = split_codec(self.codec)
        options: dict[str, Any] = {
            "compression": codec,
            "compression_level": level,
            "version": self.format_version,
            "data_page_version": f"{self.page_version}.0",
            "data_page_size": 1 << 20,
            "max_rows_per_page": self.page_rows,
            "use_dictionary": self.encoding == "dictionary",
            "dictionary_pagesize_limit": 1 << 20,
            "write_statistics": self.statistics,
            "write_page_index": self.page_index,
            "write_page_checksum": False,
        }
        if self.encoding != "dictionary":
            options["column_encoding"] = {
                f.name: _encoding(self.encoding, f.type) for f in dataset.schema
            }
        if self.bloom_filter:
            size = {"ndv": self.rows_per_group(dataset.rows), "fpp": BLOOM_FALSE_POSITIVES}
            options["bloom_filter_options"] = {dataset.column(self.bloom_filter): size}
        return options

    def require(self, path: Path) -> None:
        """Writers don't always do as they are asked, and no file may stand under a false label."""
        footer = pq.read_metadata(path)
        groups = math.ceil(footer.num_rows / self.rows_per_group(footer.num_rows))
        if footer.num_row_groups != groups:
            raise Unsupported(f"The writer made {footer.num_row_groups} row groups, not {groups}")
        if codec_of(footer) != split_codec(self.codec)[0]:
            raise Unsupported(f"The writer used the codec {codec_of(footer)}, not {self.codec}")


@dataclass(frozen=True)
class WriterDefaults(ParquetData):
    """What a library writes when it is given no options."""

    writer: Literal["pyarrow", "polars", "duckdb", "pandas"]

    @property
    def library(self) -> str:
        return self.writer

    def write(self, path: Path, dataset: Dataset) -> None:
        match self.writer:
            case "pyarrow":
                pq.write_table(dataset.table(), path)
            case "pandas":
                import pandas as pd

                dataset.table().to_pandas(types_mapper=pd.ArrowDtype).to_parquet(path)
            case "polars":
                import polars as pl

                # In one chunk, so that the prepared table's row groups have no say.
                pl.read_parquet(dataset.path, glob=False).rechunk().write_parquet(path)
            case "duckdb":
                source = sql.read_parquet(dataset.path)
                sql.connect().execute(
                    f"COPY (FROM {source}) TO {sql.literal(path)} (FORMAT parquet)"
                )


def _encoding(encoding: Encoding, kind: pa.DataType) -> str:
    if encoding == "plain":
        return "PLAIN"
    if encoding == "split" and not is_text(kind):
        return "BYTE_STREAM_SPLIT"
    if encoding == "delta" and not pa.types.is_floating(kind):
        return "DELTA_BYTE_ARRAY" if is_text(kind) else "DELTA_BINARY_PACKED"
    raise Unsupported(f"Parquet has no {encoding} encoding for a column of type {kind}")
