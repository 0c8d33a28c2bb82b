"""Formats of text, a row to a line: CSV and JSON Lines."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.csv
import zstandard

from ..data.dataset import Dataset
from ..data.kinds import value_type
from ..data.profile import has_line_breaks
from .layout import Codec, Layout, split_codec


@dataclass(frozen=True)
class Text(Layout):
    codec: Codec = "none"  # or zstd, over the whole file

    @property
    def suffix(self) -> str:
        return super().suffix + ("" if self.codec == "none" else ".zst")

    def _open(self, path: Path) -> IO[bytes]:
        # pyarrow's own compressed stream takes no level.
        if level := split_codec(self.codec)[1]:
            return zstandard.open(path, "wb", zstandard.ZstdCompressor(level))
        return path.open("wb")


class Csv(Text):
    def write(self, path: Path, dataset: Dataset) -> None:
        self.write_batches(path, dataset.schema, dataset.batches())

    def write_batches(
        self, target: Path | pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
    ) -> None:
        opened = self._open(target) if isinstance(target, Path) else nullcontext(target)
        with opened as sink, pyarrow.csv.CSVWriter(sink, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


class JsonLines(Text):
    @property
    def library(self) -> str:
        return "polars"

    def write(self, path: Path, dataset: Dataset) -> None:
        import polars as pl

        with self._open(path) as sink:
            for batch in dataset.batches():
                pl.DataFrame(batch).write_ndjson(sink)


def csv_reader(
    dataset: Dataset, columns: Sequence[str] | None = None
) -> Callable[[Path], pa.Table]:
    # Allowing for line breaks makes it slower, so only a table that has some pays.
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=has_line_breaks(dataset))
    options = pyarrow.csv.ConvertOptions(
        column_types=pa.schema(f.with_type(value_type(f.type)) for f in dataset.schema),
        include_columns=columns,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return partial(pyarrow.csv.read_csv, parse_options=parsing, convert_options=options)
