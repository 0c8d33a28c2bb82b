"""Proving that a rewritten file holds all that its input did."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.batches import Rows, chained, prefetch
from ..data.digest import digest
from ..data.intake.listing import File
from ..data.intake.metadata import lasting
from ..data.intake.parquet_file import keeps_int96, read_parquet
from ..data.intake.table import joined, joint_schema
from ..data.kinds import is_text, mapped, value_type
from ..data.options import CsvOptions
from ..data.unify import turned_to_text
from ..errors import UserError
from ..layouts.sorting import is_sorted
from ..parquet.footer import empty_footer
from .declarations import first_loss, has_utc_times, sort_keys, with_geometries


def require_keepable(files: list[File], schemas: list[pa.Schema]) -> None:
    """Before the work: refuse files that, written beside the others, would declare less."""
    _require_one_metadata(files, schemas)
    parquet = [(f, s) for f, s in zip(files, schemas, strict=True) if f.format == "parquet"]
    footers = [pq.read_metadata(file.path) for file, _ in parquet]
    utc_times = any(map(has_utc_times, footers))
    int96 = any(map(keeps_int96, footers, (schema for _, schema in parquet), strict=True))
    options = {"write_time_adjusted_to_utc": utc_times, "use_deprecated_int96_timestamps": int96}
    for (file, schema), footer in zip(parquet, footers, strict=True):
        copy = empty_footer(with_geometries(schema, [footer]), **options)
        if loss := first_loss(footer, copy, schema.names):
            raise _lost(file.path, loss)
        if footer.num_row_groups:
            for chunk in map(footer.row_group(0).column, range(footer.num_columns)):
                if chunk.metadata:
                    what = f"the metadata on the column chunks of {chunk.path_in_schema}"
                    raise _lost(file.path, what)


def _require_one_metadata(files: list[File], schemas: list[pa.Schema]) -> None:
    seen: dict[tuple[str, bytes], object] = {}
    for file, schema in zip(files, schemas, strict=True):
        for owner, notes in [("", schema.metadata), *((f.name, f.metadata) for f in schema)]:
            for key, value in lasting(notes).items():
                if seen.setdefault((owner, key), value) != value:
                    raise UserError(
                        f"{file.path} has another value for the metadata {key.decode(errors='replace')!r} "
                        "than the files before it, and one file can't keep both. Rewrite each file on its own."
                    )


def require_one_type(files: list[File], schemas: list[pa.Schema], joint: pa.Schema) -> None:
    """CSV has no types to lose."""
    for file, schema in zip(files, schemas, strict=True):
        if file.format != "csv" and (names := turned_to_text(schema, joint)):
            name = names[0]
            raise UserError(
                f"In {file.path}, {name} is {schema.field(name).type}, and only text would hold the "
                "other files' values too. Give it one type first, or rewrite each file on its own."
            )


def fingerprint(rows: Rows) -> dict[str, int]:
    return digest(rows.batches(), bitwise=True)


def verify_footer(
    written: Path, sources: Sequence[tuple[pq.FileMetaData, pa.Schema]], name: Path
) -> None:
    """`sources` has each input file's footer, and its columns as they were read."""
    footer, found = pq.read_metadata(written), read_parquet(written)
    types = dict(zip(found.schema.names, found.schema.types, strict=True))
    for before, schema in sources:
        own = before.schema.to_arrow_schema().names
        unwidened = [name for name in own if types.get(name) == schema.field(name).type]
        if loss := first_loss(before, footer, unwidened):
            raise _lost(name, loss)
    if (keys := sort_keys(footer)) and not is_sorted(found, keys):
        raise UserError(f"The rows of {name} came out in the wrong order, so nothing was kept.")


def verify_rows(written: list[Path], rows: Rows, expected: dict[str, int], name: Path) -> None:
    """The files were written with one schema."""
    first = read_parquet(written[0])
    found = chained(first.schema, [first, *map(read_parquet, written[1:])])
    for before, after in zip(rows.schema, found.schema, strict=True):
        if after.type != before.type and after.type != mapped(before.type, _as_in_parquet):
            raise _lost(
                name, f"the type of {before.name}: Parquet gives {before.type} back as {after.type}"
            )
        if after.nullable != before.nullable or not _holds(after.metadata, before.metadata):
            raise _lost(name, f"the nullability or the metadata of {before.name}")
        is_ordered = pa.types.is_dictionary(before.type) and before.type.ordered
        if is_ordered and _levels(found, before.name) != _levels(rows, before.name):
            raise _lost(name, f"the order of the categories of {before.name}")
    if not _holds(found.schema.metadata, rows.schema.metadata):
        raise _lost(name, "its metadata")
    batches = (batch.cast(rows.schema) for batch in prefetch(found.batches()))
    if digest(batches, bitwise=True) != expected:
        raise UserError(
            f"The rewritten rows differ from those of {name}, so nothing was kept. "
            "If it was being written to, try again once that has ended."
        )


def verify_folder(files: list[File], rows: Rows, name: Path) -> int:
    """The partitions' columns are read from the folders' names, as any reader would. Returns the rows."""
    parts = [read_parquet(file.path) for file in files]
    schema = joint_schema(files, [part.schema for part in parts], CsvOptions())
    for key in files[0].partition if files else ():
        if is_text(value_type(rows.schema.field(key).type)) != is_text(schema.field(key).type):
            raise _lost(
                name, f"the type of {key}: folders' names give it back as {schema.field(key).type}"
            )
    batches = joined(files, parts, schema).batches(rows.schema.names)
    found = digest((batch.cast(rows.schema) for batch in batches), bitwise=True)
    if found != fingerprint(rows):
        raise UserError(f"The partitions' rows differ from those of {name}, so nothing was kept.")
    return found["rows"]


def _as_in_parquet(kind: pa.DataType) -> pa.DataType:
    """Parquet has no unit of seconds, counts dates in days, and has one kind of dictionary."""
    if pa.types.is_dictionary(kind) and is_text(kind.value_type):
        return pa.dictionary(kind.index_type, pa.string(), kind.ordered)
    if pa.types.is_timestamp(kind) and kind.unit == "s":
        return pa.timestamp("ms", kind.tz)
    if kind == pa.time32("s"):
        return pa.time32("ms")
    return pa.date32() if kind == pa.date64() else kind


def _holds(found: dict[bytes, bytes] | None, wanted: dict[bytes, bytes] | None) -> bool:
    return (found or {}).items() >= (wanted or {}).items()


def _levels(rows: Rows, column: str) -> list[object]:
    return list(
        dict.fromkeys(v for b in rows.batches([column]) for v in b[0].dictionary.to_pylist())
    )


def _lost(name: Path, what: str) -> UserError:
    return UserError(
        f"Rewriting {name} would lose {what}. Keep the file, or write a copy without that first."
    )
