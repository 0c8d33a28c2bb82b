"""Quoting for SQL, and DuckDB connections that download and leave nothing."""

import glob
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, datetime):
        return f"TIMESTAMP '{value}'"
    if isinstance(value, str | Path):
        return "'" + str(value).replace("'", "''") + "'"
    return repr(value)


def file(path: Path) -> str:
    """DuckDB takes every path that it reads as a pattern."""
    return literal(glob.escape(str(path)))


def read_parquet(path: Path) -> str:
    return f"read_parquet({file(path)}, hive_partitioning=false)"


def connect(
    database: Path | None = None, *, read_only: bool = False, **settings: Any
) -> "DuckDBPyConnection":
    import duckdb  # late: a process that times another engine may never need it

    config = {"autoinstall_known_extensions": False, **settings}
    connection = duckdb.connect(database or ":memory:", read_only=read_only, config=config)
    connection.execute("SET enable_progress_bar = false")
    return connection
