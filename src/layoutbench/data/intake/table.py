"""A user's files as one table, with every row and value."""

import lzma
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import UserError, is_disk_full
from ...libraries import display
from ...naming import COLUMNS_SHOWN, cause_of
from ...progress import Progress, silent
from ..batches import Rows, Stream
from ..kinds import by_lower_name, value_type
from ..options import CsvOptions
from ..unify import conform, turned_to_text, unify_schemas
from .binary_files import read_feather, read_orc
from .csv_file import read_csv
from .json_file import read_json
from .limits import require_usable_schema
from .listing import File
from .metadata import SPARK, described
from .parquet_file import read_parquet
from .partition_types import partition_type
from .snapshots import open_snapshot
from .table_logs import READABLE

BINARY_READERS = {"parquet": read_parquet, "orc": read_orc, "feather": read_feather}


def open_table(
    files: list[File], csv: CsvOptions, scratch: Path, progress: Progress = silent
) -> Stream:
    """It can be read for as long as `scratch` lasts."""
    parts = open_files(files, csv, scratch, progress)
    return joined(files, parts, joint_schema(files, [part.schema for part in parts], csv))


def open_files(
    files: list[File], csv: CsvOptions, scratch: Path, progress: Progress = silent
) -> list[Rows]:
    parts = []
    for number, file in enumerate(files):
        progress("Finding the columns' types", number / len(files))
        parts.append(_open_file(file, csv, scratch))
    # Numbers in one file and words in another are all text, and 1.10 must stay 1.10.
    joint = unify_schemas(part.schema for part in parts)
    for number, (file, part) in enumerate(zip(files, parts, strict=True)):
        if file.format == "csv" and (names := turned_to_text(part.schema, joint)):
            parts[number] = _open_file(file, replace(csv, text=(*csv.text, *names)), scratch)
    return parts


def joined(files: list[File], parts: Sequence[Rows], schema: pa.Schema) -> Stream:
    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = pa.schema(map(schema.field, columns), schema.metadata)
        for file, part in zip(files, parts, strict=True):
            yield from _conformed(file, part, wanted)

    return Stream(schema, read)


def _open_file(file: File, csv: CsvOptions, scratch: Path) -> Rows:
    part: Rows
    with _explained(file):
        if file.format in READABLE:
            part = open_snapshot(file).staged(scratch)
        elif file.format == "csv":
            part = read_csv(file.path, csv, Path(tempfile.mkdtemp(dir=scratch)))
        elif file.format == "jsonl":
            part = read_json(file.path, Path(tempfile.mkdtemp(dir=scratch)))
        else:
            part = BINARY_READERS[file.format](file.path)
    require_usable_schema(part.schema, file.path)
    return part


def joint_schema(files: list[File], schemas: list[pa.Schema], csv: CsvOptions) -> pa.Schema:
    schema = unify_schemas(schemas)
    if unknown := set(csv.text) - {"*"} - {name for found in schemas for name in found.names}:
        listed = ", ".join(schema.names[:COLUMNS_SHOWN])
        raise UserError(f"--csv text={min(unknown)} names no column. Choose from {listed}.")
    if all(file.format in ("csv", "jsonl") for file in files):  # an empty column is text too
        schema = pa.schema(f.with_type(pa.string()) if f.type == pa.null() else f for f in schema)
    own = by_lower_name(schema)
    by_spark = any(SPARK in (found.metadata or {}) for found in schemas)
    for key in dict.fromkeys(key for file in files for key in file.partition):
        if key.lower() not in own:
            values = {file.partition.get(key) for file in files}
            kind = partition_type(key, list(filter(None, values)), by_spark)
            schema = schema.append(pa.field(key, kind))
    require_usable_schema(schema, files[0].path)
    return described(schema, schemas)


def partition_values(files: Sequence[File]) -> pa.Table:
    """A row for each file."""
    columns = {}
    for key in dict.fromkeys(key for file in files for key in file.partition):
        values = [file.partition.get(key) for file in files]
        kind = partition_type(key, list(filter(None, values)), by_spark=False)
        columns[key] = pa.array([value or None for value in values], pa.string()).cast(kind)
    return pa.table(columns)


def _conformed(file: File, part: Rows, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """A file's rows with the whole table's columns and types."""
    own = by_lower_name(part.schema)
    from_folders = {key: value for key, value in file.partition.items() if key.lower() not in own}
    in_both = {own[k.lower()].name: v for k, v in file.partition.items() if v and k.lower() in own}
    present = [own[name.lower()].name for name in schema.names if name.lower() in own]
    with _explained(file):
        for batch in part.batches(present or part.schema.names[:1]):
            for name in in_both.keys() & batch.schema.names:
                _require_agreement(batch[name], name, in_both[name], file)
            for key, value in from_folders.items():
                batch = batch.append_column(
                    key, pa.repeat(pa.scalar(value, pa.string()), len(batch))
                )
            yield conform(batch, schema, file.path)


def _require_agreement(column: pa.Array, name: str, folder: str, file: File) -> None:
    """A folder may name the day of a time. Where they truly differ, readers take the folder's."""
    with suppress(pa.ArrowException):  # they can't be compared
        values = column.cast(value_type(column.type))
        equal = pc.equal(values, pa.scalar(folder).cast(values.type))
        if pc.or_(equal, pc.starts_with(values.cast(pa.string()), folder)).true_count < len(values):
            raise UserError(
                f"{file.path} has other values of {name} than its folder's name gives, and one "
                "column can't keep both. Rename the column or the folders."
            )


@contextmanager
def _explained(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, duckdb.Error, OSError, EOFError, lzma.LZMAError) as error:
        if is_disk_full(error):
            raise
        cause = cause_of(error)
        remedy = "Check that it is whole, and in that format"
        if "time zone" in cause.lower():
            remedy = "Install the system's time zone files (tzdata)"
        raise UserError(
            f"Can't read {file.path} as {display(file.format)}: {cause}. {remedy}."
        ) from error
