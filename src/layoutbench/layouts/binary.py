"""Parquet's binary rivals."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..data.dataset import Dataset
from ..errors import Unsupported
from ..libraries import display
from ..storage.location import Location
from .layout import Codec, Layout, split_codec

ORC_STRIPE_BYTES = 8 << 20  # about the size of our Parquet row groups


@dataclass(frozen=True)
class Binary(Layout):
    codec: Codec

    def _option(self, options: dict[Codec, Any]) -> Any:
        if self.codec not in options:
            raise Unsupported(
                f"{self.library} can't write {display(self.format)} with {self.codec}"
            )
        return options[self.codec]


class Avro(Binary):
    library = "polars"

    def write(self, dataset: Dataset, to: Location) -> None:
        import polars as pl

        compression = self._option({"none": "uncompressed", "snappy": "snappy"})
        pl.read_parquet(dataset.path, glob=False).write_avro(to.path, compression, name="row")


class Orc(Binary):
    def write(self, dataset: Dataset, to: Location) -> None:
        import pyarrow.orc

        with pyarrow.orc.ORCWriter(
            to.path,
            compression=self._option(
                {"none": "uncompressed", "snappy": "snappy", "zstd-3": "zstd"}
            ),
            compression_strategy="compression",  # for zstd, that is level 3
            compression_block_size=1 << 18,
            dictionary_key_size_threshold=0.8,  # as ORC's own tools have it; pyarrow's is never
            stripe_size=ORC_STRIPE_BYTES,
        ) as writer:
            for batch in dataset.batches():
                writer.write(pa.table(batch))


class Feather(Binary):
    def write(self, dataset: Dataset, to: Location) -> None:
        name, level = split_codec(self.codec)
        self._option(dict.fromkeys(["none", "lz4", f"zstd-{level}"]))
        options = pa.ipc.IpcWriteOptions(
            compression=None if name == "none" else pa.Codec(name, level)
        )
        with pa.ipc.new_file(to.path, dataset.schema, options=options) as writer:
            for batch in dataset.batches():
                writer.write_batch(batch)


@dataclass(frozen=True)
class SelfEncoding(Layout):
    """A format whose own library chooses the encodings, which is the point of it."""

    @property
    def library(self) -> str:
        return self.format

    def write(self, dataset: Dataset, to: Location) -> None:
        batches = pa.RecordBatchReader.from_batches(dataset.schema, dataset.batches())
        self.write_rows(batches, to.path)

    @abstractmethod
    def write_rows(self, rows: pa.Table | pa.RecordBatchReader, path: Path) -> None: ...


class Vortex(SelfEncoding):
    def write_rows(self, rows: pa.Table | pa.RecordBatchReader, path: Path) -> None:
        import vortex

        vortex.io.write(rows, str(path))


class Lance(SelfEncoding):
    def write_rows(self, rows: pa.Table | pa.RecordBatchReader, path: Path) -> None:
        import lance

        lance.write_dataset(rows, path, data_storage_version="2.2", max_rows_per_file=1 << 20)
