"""Opening a Parquet file, or saying what else it is."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import UserError
from ..batches import PROBE_ROWS, Rows, Stream, cast, rows_a_batch
from ..kinds import leaf_arrays, leaf_kinds, mapped

MAGIC, ENCRYPTED_MAGIC = b"PAR1", b"PARE"
TAIL_BYTES = 8  # the footer's length, and the magic bytes again
SIGNATURE_BYTES = 28  # after the readable footer of a file with encrypted columns
INSTANTS = pa.timestamp("us", "UTC")
MAX_CHUNKS = 5_000_000  # row groups times columns: each takes about 1 kB of memory


def open_parquet(path: Path) -> pq.ParquetFile:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name one Parquet file in it.")
    try:
        with path.open("rb") as file:
            head = file.read(len(MAGIC))
            file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            tail = file.read()
    except OSError as error:
        raise UserError(f"Can't open {path}: {error.strerror}. Check the path.") from error
    footer_length, tail_magic = int.from_bytes(tail[:4], "little"), tail[4:]
    encrypted = UserError(f"{path} is encrypted. Write a decrypted copy, and use that.")
    if ENCRYPTED_MAGIC in (head, tail_magic):
        raise encrypted
    if head != MAGIC:
        found = f"it starts with {head!r}, not {MAGIC!r}" if head else "it is empty"
        raise UserError(f"{path} is not a Parquet file: {found}. Check what wrote it.")
    if tail_magic != MAGIC:
        raise UserError(
            f"{path} is cut off: it starts as Parquet but has no footer. Copy it again, or wait "
            "for its writer to finish."
        )
    try:
        # In microseconds, INT96 times can't wrap round.
        parquet = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", pre_buffer=False)
    except pa.ArrowNotImplementedError as error:
        raise UserError(
            f"{path} has a type that pyarrow can't read ({error}). Write a copy without that column."
        ) from error
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"The footer of {path} is damaged ({error}). Write the file again."
        ) from error
    if footer_length == parquet.metadata.serialized_size + SIGNATURE_BYTES:
        raise encrypted
    return parquet


def read_parquet(path: Path) -> Rows:
    with open_parquet(path) as file:
        footer, schema = file.metadata, file.schema_arrow
    if footer.num_row_groups * footer.num_columns > MAX_CHUNKS:
        raise UserError(
            f"{path} has {footer.num_row_groups:,} row groups of {footer.num_columns:,} columns, "
            f"and the limit is {MAX_CHUNKS:,} chunks. Write it again in larger row groups."
        )
    unit = _int96_unit(path, footer)
    if unit != "us":  # in which it was opened
        with _reader(path, unit) as file:
            schema = file.schema_arrow

    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        with _reader(path, unit) as file:
            probe = list(itertools.islice(file.iter_batches(PROBE_ROWS, columns=columns), 2))
            if len(probe) < 2:  # that was the whole file
                yield from probe
            else:
                yield from file.iter_batches(rows_a_batch(probe[0]), columns=columns)

    # Where a file holds Arrow's schema, pyarrow leaves out the footer's other keys.
    notes = {k: v for k, v in (footer.metadata or {}).items() if k != b"ARROW:schema"}
    schema = schema.with_metadata(notes | (schema.metadata or {}))
    return cast(Stream(schema, read), _with_instants(schema, footer))


def keeps_int96(footer: pq.FileMetaData, schema: pa.Schema) -> bool:
    """Whether the file, read as `schema`, has times that only INT96 gives every reader unchanged."""
    kinds = (kind for field in schema for kind in leaf_kinds(field.type))
    pairs = zip(footer.schema, kinds, strict=False)
    return any(
        leaf.physical_type == "INT96" and not (kind.tz and kind.unit == "us")
        for leaf, kind in pairs
    )


def _with_instants(schema: pa.Schema, footer: pq.FileMetaData) -> pa.Schema:
    """INT96 is Spark's type for instants in microseconds. pyarrow takes them for times on a clock,
    and is right only where its own writer said so, or where they are finer."""
    if b"ARROW:schema" in (footer.metadata or {}):
        return schema
    in_int96 = (leaf.physical_type == "INT96" for leaf in footer.schema)

    def converted(field: pa.Field) -> pa.Field:
        instants = [next(in_int96) for _ in leaf_kinds(field.type)]

        def with_zone(kind: pa.DataType) -> pa.DataType:
            return INSTANTS if instants.pop(0) and kind.unit == "us" else kind

        return field.with_type(mapped(field.type, with_zone)) if any(instants) else field

    return pa.schema(map(converted, schema), schema.metadata)


def _reader(path: Path, int96_unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        coerce_int96_timestamp_unit=int96_unit,
        page_checksum_verification=True,
        pre_buffer=False,
        buffer_size=1 << 18,  # or a huge row group's chunks are read whole
    )


def _int96_unit(path: Path, footer: pq.FileMetaData) -> str:
    """INT96 has more range than nanoseconds and more precision than microseconds, and pyarrow
    wraps round or rounds without a word. A unit is right if the next coarser one agrees."""
    leaves = [n for n, leaf in enumerate(footer.schema) if leaf.physical_type == "INT96"]
    if not leaves:
        return "us"

    def ticks(unit: str) -> Iterator[np.ndarray]:
        with _reader(path, unit) as file:
            for batch in file.reader.iter_batches(1 << 16, range(footer.num_row_groups), leaves):
                yield np.concatenate(
                    [
                        leaf.drop_null().cast(pa.int64())
                        for column in batch.columns
                        for leaf in leaf_arrays(column)
                        if pa.types.is_timestamp(leaf.type)
                    ]
                )

    wrapped = fine = False
    for ns, us, ms in zip(ticks("ns"), ticks("us"), ticks("ms"), strict=True):
        wrapped |= bool((ns // 1000 != us).any())
        fine |= bool((ns != us * 1000).any())
        if (us // 1000 != ms).any() or (wrapped and fine):
            raise UserError(
                f"{path} holds INT96 times that no 64-bit timestamp can: they are too far from "
                "today for their precision. Write them again as INT64 timestamps."
            )
    return "ns" if fine else "us"
