"""Quoting for SQL, and DuckDB connections that download and leave nothing."""

import glob
import math
import uuid
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .resources import available_memory, usable_cores

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SPILLING_BYTES = 1_000_000_000
THREAD_BYTES = 250_000_000  # that each thread needs for itself


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def spark_name(identifier: str) -> str:
    return "`" + identifier.replace("`", "``") + "`"


def literal(value: object) -> str:
    if isinstance(value, datetime):
        return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value}'"
    if isinstance(value, date):
        return f"DATE '{value}'"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, float):  # without an exponent it would be a DECIMAL
        return f"{value!r}{'' if 'e' in repr(value) else 'e0'}"
    if isinstance(value, str | Path):
        return "'" + str(value).replace("'", "''") + "'"
    return repr(value)


def plain_literal(scalar: Any) -> str | None:
    """For an Arrow scalar, if SQL has a literal for it. A time gets no zone, and means UTC: one
    with a zone would have DuckDB convert a whole column that has none."""
    try:
        value = scalar.as_py()
    except OverflowError, ValueError:  # a time past the year 9999, or in nanoseconds
        return None
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return literal(value) if isinstance(value, date | Decimal | float | int | str) else None


def file(path: Path, pattern: str = "") -> str:
    """DuckDB takes every path that it reads as a pattern."""
    return literal(glob.escape(str(path.absolute())) + pattern)


def read_parquet(path: Path) -> str:
    return f"read_parquet({file(path)}, hive_partitioning=false)"


def connect(
    database: Path | None = None, *, read_only: bool = False, **settings: Any
) -> DuckDBPyConnection:
    import duckdb  # late: a process that times another engine may never need it

    config = {"autoinstall_known_extensions": False, **settings}
    connection = duckdb.connect(database or ":memory:", read_only=read_only, config=config)
    connection.execute("SET enable_progress_bar = false")
    connection.execute("SET GLOBAL TimeZone = 'UTC'")  # so that no answer depends on the machine's
    return connection


@cache
def shared() -> DuckDBPyConnection:
    """For small, untimed work, each on a cursor of its own: connecting takes longer than that."""
    return connect()


@cache
def has_extension(extension: str) -> bool:
    """One that is installed may still not load."""
    import duckdb

    with connect() as connection, suppress(duckdb.Error):
        connection.load_extension(extension)
        return True
    return False


@cache
def sealed() -> DuckDBPyConnection:
    """Like `shared`, for users' SQL. It reads no file, and its one thread keeps rows in order."""
    return connect(enable_external_access=False, threads=1)


def connect_spilling(scratch: Path) -> DuckDBPyConnection:
    """For work that isn't timed, and must fit in memory whatever the table's size."""
    spill = scratch / f"spill-{uuid.uuid4().hex}"
    limit = min(SPILLING_BYTES, available_memory() // 4)
    threads = max(1, min(usable_cores(), limit // THREAD_BYTES))
    return connect(memory_limit=f"{limit}B", temp_directory=str(spill), threads=threads)
