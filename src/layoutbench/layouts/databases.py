"""SQLite and DuckDB files, and connections to them that promise the same durability."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import sql
from ..data.dataset import Dataset
from ..libraries import require_installed
from ..storage.location import Location
from .layout import Layout

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ROW_NUMBER = "layoutbench_row"  # a name that no table is likely to have


@dataclass(frozen=True)
class Database(Layout):
    """One table, `t`, with each row's number as its primary key."""

    engine: Literal["sqlite", "duckdb"]

    @property
    def library(self) -> str:
        return self.engine

    @property
    def format(self) -> str:
        return self.engine

    def write(self, dataset: Dataset, to: Location) -> None:
        if self.engine == "sqlite":
            with closing(connect_sqlite(to.path)) as connection:
                load_sqlite(connection, dataset.schema, sqlite_rows(numbered(dataset)))
        else:
            # On several threads, the file's size depends on how many, and on chance.
            with connect_duckdb(to.path, threads=1) as duckdb:
                load_duckdb(duckdb, numbered(dataset))


def numbered(dataset: Dataset) -> pa.RecordBatchReader:
    def batches() -> Iterator[pa.RecordBatch]:
        first = 0
        for batch in dataset.batches():
            yield batch.add_column(0, ROW_NUMBER, pa.array(np.arange(first, first + len(batch))))
            first += len(batch)

    schema = dataset.schema.insert(0, pa.field(ROW_NUMBER, pa.int64()))
    return pa.RecordBatchReader.from_batches(schema, batches())


def connect_sqlite(path: Path) -> sqlite3.Connection:
    """Like DuckDB, it flushes each commit to the disk and may cache the whole table."""
    connection = sqlite3.connect(path, isolation_level=None)
    settings = "synchronous = FULL", "fullfsync = ON", "cache_size = -2000000", "mmap_size = 0"
    # Not temp_store = MEMORY: with it, the sorter behind GROUP BY takes up to twice as long.
    for setting in settings:
        connection.execute(f"PRAGMA {setting}")
    return connection


def connect_duckdb(path: Path, **settings: Any) -> DuckDBPyConnection:
    if not require_installed("duckdb").startswith("1."):  # which `compare --run` may time
        settings["fsync_mode"] = "FULL"
    return sql.connect(path, **settings)


def load_sqlite(
    connection: sqlite3.Connection, schema: pa.Schema, rows: Iterable[tuple[Any, ...]]
) -> None:
    columns = ", ".join(f"{sql.name(field.name)} {_sqlite_type(field.type)}" for field in schema)
    connection.execute("BEGIN")
    connection.execute(f"CREATE TABLE t ({ROW_NUMBER} INTEGER PRIMARY KEY, {columns})")
    connection.executemany(insert_statement(schema), rows)
    connection.execute("COMMIT")


def load_duckdb(connection: DuckDBPyConnection, rows: pa.RecordBatchReader | pa.Table) -> None:
    connection.from_arrow(rows).create("t")
    connection.execute(f"ALTER TABLE t ADD PRIMARY KEY ({ROW_NUMBER})")
    connection.execute("CHECKPOINT")


def insert_statement(schema: pa.Schema) -> str:
    return f"INSERT INTO t VALUES (?{', ?' * len(schema)})"


def sqlite_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(_sqlite_values(column) for column in batch.columns), strict=True)


def _sqlite_values(column: pa.Array) -> list[Any]:
    """SQLite has no times or exact decimals, so it keeps them as text: times as ISO's, in UTC."""
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        zeros = {"ms": ".000", "us": ".000000"}.get(column.type.unit, ".000000000")
        column = pc.replace_substring(text, zeros, "")
    elif pa.types.is_date(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    return column.to_pylist()


def _sqlite_type(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return "INTEGER"
    return "REAL" if pa.types.is_floating(kind) else "TEXT"
