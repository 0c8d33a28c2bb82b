"""SQLite, through Python's own module."""

import sqlite3
from contextlib import closing
from functools import partial

import pyarrow as pa

from .. import sql
from ..data.profile import first_column_with
from ..errors import Unsupported
from ..layouts.databases import (
    ROW_NUMBER,
    connect_sqlite,
    load_sqlite,
    numbered,
    sqlite_rows,
)
from ..storage.files import remove
from .database_edits import edit
from .operation import Operation, Target, cannot, looking_up, rows_table
from .queries import Edit, Lookup, MeanByMonth, Query, Scan, Write


def operation(query: Query, target: Target) -> Operation:
    columns = query.inputs if isinstance(query, Scan) else ()
    if with_nan := first_column_with(target.dataset, pa.types.is_floating, "isnan({})", columns):
        raise Unsupported(f"SQLite stores the NaN in {with_nan} as null")
    match query:
        case MeanByMonth((time, column), ()):
            connection = _reader(target)
            statement = (
                f"SELECT month || '-01', mean FROM (SELECT substr({sql.name(time)}, 1, 7) AS month,"
                f" avg({sql.name(column)}) AS mean FROM t GROUP BY 1)"
            )
            return Operation(lambda: connection.execute(statement).fetchall(), rows_table)
        case Lookup():
            statement = f"SELECT * FROM t WHERE {ROW_NUMBER} = ?"
            return looking_up(target, _reader(target).execute, statement)
        case Write():
            return _loading(target)
        case Edit():
            connection = _connect(target)
            connection.execute("PRAGMA journal_mode = WAL")  # as in DuckDB, a commit joins a log
            # The module keeps prepared statements by their text.
            return edit(query, target, connection.execute, str, partial(_committed, target))
    raise cannot(query, target)


def _connect(target: Target) -> sqlite3.Connection:
    return target.closing.enter_context(closing(connect_sqlite(target.path)))


def _reader(target: Target) -> sqlite3.Connection:
    connection = _connect(target)
    connection.execute("PRAGMA query_only = ON")
    # Like DuckDB, it locks the file once and not for every statement.
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    connection.execute(f"PRAGMA threads = {target.threads - 1}")  # helpers for sorting
    return connection


def _loading(target: Target) -> Operation:
    rows = list(sqlite_rows(numbered(target.dataset)))
    connection = _connect(target)

    def start_afresh() -> None:
        nonlocal connection
        connection.close()
        remove(target.path)
        connection = _connect(target)

    return Operation(
        lambda: load_sqlite(connection, target.dataset.schema, rows),
        lambda _: _committed(target, "SELECT * FROM t"),
        reset=start_afresh,
    )


def _committed(target: Target, select: str) -> pa.Table:
    with closing(connect_sqlite(target.path)) as other:
        return rows_table(other.execute(select).fetchall())
