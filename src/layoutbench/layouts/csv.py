"""CSV as pyarrow writes and reads it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import zstandard

from .layout import Csv, split_codec


def write_csv(
    path: Path, layout: Csv, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> None:
    _, level = split_codec(layout.codec)
    # pyarrow's own compressed stream takes no level.
    sink = (
        zstandard.open(path, "wb", zstandard.ZstdCompressor(level))
        if level
        else pa.OSFile(str(path), "wb")
    )
    with sink, pyarrow.csv.CSVWriter(sink, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def read_csv(path: Path, schema: pa.Schema, columns: Sequence[str] | None = None) -> pa.Table:
    options = pyarrow.csv.ConvertOptions(
        column_types=schema,
        include_columns=columns,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return pyarrow.csv.read_csv(path, convert_options=options)
