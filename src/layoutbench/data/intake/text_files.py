"""What CSV and JSON Lines share: DuckDB types their columns, and we check what it left open."""

import lzma
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from ... import sql
from ...errors import UserError
from ..batches import Stream, rows_a_batch
from ..kinds import leaf_arrays

CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2", ".lz4": "lz4"}
EXACT_IN_A_DOUBLE = 2.0**53


def open_bytes(path: Path) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix in CODECS:
        return pa.input_stream(path, CODECS[suffix])
    return lzma.open(path) if suffix == ".xz" else path.open("rb")


def unpacked(path: Path, scratch: Path) -> Path:
    """The file is read several times, so it is decompressed once."""
    if path.suffix.lower() not in (*CODECS, ".xz"):
        return path
    with open_bytes(path) as source, (scratch / "unpacked").open("wb") as copy:
        shutil.copyfileobj(source, copy, 1 << 20)
    return scratch / "unpacked"


def typed_rows(
    rows: str, values: dict[str, str | None], scratch: Path, on_huge: Callable[[str], None]
) -> Stream:
    """`values` has the SQL for each column, or None for one without a value. `on_huge` is told
    of a column whose doubles are too large to be sure of every digit."""

    def select(columns: list[str]) -> str:
        return f"SELECT {', '.join(f'{values[name] or 0} AS v{n}' for n, name in enumerate(columns))} {rows}"

    with sql.connect_spilling(scratch) as connection:
        first = connection.sql(f"{select(list(values))} LIMIT 256").to_arrow_table()
    schema = pa.schema(
        (name, kind if values[name] else pa.null())
        for name, kind in zip(values, first.schema.types, strict=True)
    )

    def read(columns: list[str]) -> Iterator[pa.RecordBatch]:
        doubles = {name for name in columns if "double" in str(schema.field(name).type)}
        with sql.connect_spilling(scratch) as connection:
            for found in connection.sql(select(columns)).to_arrow_reader(rows_a_batch(first)):
                arrays = zip(columns, found.columns, strict=True)
                batch = pa.record_batch(
                    {n: a if values[n] else pa.nulls(len(a)) for n, a in arrays}
                )
                for name in [name for name in doubles if _is_huge(batch[name])]:
                    doubles.remove(name)
                    on_huge(name)
                yield batch

    return Stream(schema, read)


def require_every_digit(source: str, column: str, where: str, remedy: str, scratch: Path) -> None:
    """`source` gives the column as text. An exponent is no promise of digits; a long number is."""
    query = rf"SELECT {column} FROM {source} WHERE regexp_matches({column}, '(^|[\s:,\[])-?\d{{16}}') LIMIT 1"
    with sql.connect_spilling(scratch) as connection:
        for (value,) in connection.sql(query).fetchall():
            raise UserError(
                f"{where} holds {value[:80]}, which has more digits than a number keeps. {remedy}."
            )


def _is_huge(column: pa.Array) -> bool:
    ranges = (pc.min_max(leaf).as_py() for leaf in leaf_arrays(column) if leaf.type == pa.float64())
    return any(abs(end or 0) >= EXACT_IN_A_DOUBLE for found in ranges for end in found.values())
