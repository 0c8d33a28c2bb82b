"""Formats of text, a row to a line: CSV and JSON Lines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import zstandard

from ..data.batches import Rows
from ..data.dataset import Dataset
from ..data.kinds import is_text, value_type
from ..data.profile import first_column_with
from ..storage.location import Location
from .layout import Codec, Layout, split_codec


@dataclass(frozen=True)
class Text(Layout):
    codec: Codec = "none"  # or zstd, over the whole file

    @property
    def suffix(self) -> str:
        return super().suffix + ("" if self.codec == "none" else ".zst")

    def _compressing(self, sink: Any) -> Any:
        # pyarrow's own compressed stream takes no level.
        level = split_codec(self.codec)[1]
        return zstandard.ZstdCompressor(level).stream_writer(sink) if level else sink


class Csv(Text):
    def write(self, rows: Rows, to: Location) -> None:
        self.write_batches(to.create(), rows.schema, rows.batches())

    def write_batches(
        self, target: Path | pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
    ) -> None:
        file = target.open("wb") if isinstance(target, Path) else target
        with self._compressing(file) as sink, pyarrow.csv.CSVWriter(sink, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


class JsonLines(Text):
    format = "jsonl"
    library = "polars"

    def write(self, rows: Rows, to: Location) -> None:
        import polars as pl

        with self._compressing(to.path.open("wb")) as sink:
            for batch in rows.batches():
                pl.DataFrame(batch).write_ndjson(sink)


def has_line_breaks(dataset: Dataset) -> bool:
    return bool(first_column_with(dataset, is_text, r"regexp_matches({}, '[\r\n]')"))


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
