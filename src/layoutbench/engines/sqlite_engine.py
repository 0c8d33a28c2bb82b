"""SQLite, through Python's own module."""

import itertools
import sqlite3
from contextlib import closing

import pyarrow as pa

from .. import sql
from ..files import remove
from ..layouts.databases import (
    ROW_NUMBER,
    connect_sqlite,
    insert_statement,
    load_sqlite,
    numbered,
    sqlite_rows,
)
from ..layouts.layout import Database
from .operation import Operation, Target, looking_up, no_such_query, rows_table
from .queries import Insert, Lookup, MeanByMonth, Query, Write


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case MeanByMonth((time, column), ()), Database("sqlite"):
            connection = _reader(target)
            statement = (
                f"SELECT month || '-01', mean FROM (SELECT substr({sql.name(time)}, 1, 7) AS month,"
                f" avg({sql.name(column)}) AS mean FROM t GROUP BY 1)"
            )
            return Operation(lambda: connection.execute(statement).fetchall(), rows_table)
        case Lookup(), Database("sqlite"):
            statement = f"SELECT * FROM t WHERE {ROW_NUMBER} = ?"
            return looking_up(target, _reader(target).execute, statement)
        case Write(), Database("sqlite"):
            return _loading(target)
        case Insert(), Database("sqlite"):
            return _inserting(target)
    raise no_such_query("SQLite", query, target)


def _reader(target: Target) -> sqlite3.Connection:
    connection = connect_sqlite(target.path)
    connection.execute("PRAGMA query_only = ON")
    # Like DuckDB, it locks the file once and not for every statement.
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    connection.execute(f"PRAGMA threads = {target.threads - 1}")  # helpers for sorting
    return connection


def _loading(target: Target) -> Operation:
    rows = list(sqlite_rows(numbered(target.dataset)))
    connection = connect_sqlite(target.path)

    def start_afresh() -> None:
        nonlocal connection
        connection.close()
        remove(target.path)
        connection = connect_sqlite(target.path)

    return Operation(
        lambda: load_sqlite(connection, target.dataset.schema, rows),
        lambda _: _committed(target, first_row=0),
        reset=start_afresh,
    )


def _inserting(target: Target) -> Operation:
    connection = connect_sqlite(target.path)
    connection.execute("PRAGMA journal_mode = WAL")  # as in DuckDB, a commit appends to a log
    _, *values = connection.execute(f"SELECT * FROM t WHERE {ROW_NUMBER} = 0").fetchall()[0]
    statement = insert_statement(target.dataset.schema)
    numbers = itertools.count(target.dataset.rows)
    return Operation(
        lambda: connection.execute(statement, (next(numbers), *values)),
        lambda _: _committed(target, first_row=target.dataset.rows),
    )


def _committed(target: Target, first_row: int) -> pa.Table:
    with closing(connect_sqlite(target.path)) as other:
        rows = other.execute(f"SELECT * FROM t WHERE {ROW_NUMBER} >= {first_row}")
        return rows_table(rows.fetchall())
