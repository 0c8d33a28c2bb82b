"""Changing a database's table, in SQL that SQLite and DuckDB share. Each statement commits."""

import itertools
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from ..layouts.databases import ROW_NUMBER, insert_statement
from .operation import Operation, Target
from .queries import AddColumn, Delete, Edit, Insert


def edit(
    query: Edit,
    target: Target,
    execute: Callable[..., Any],
    prepare: Callable[[str], Any],
    committed: Callable[[str], pa.Table],
) -> Operation:
    """`committed` runs a query on another connection, which sees nothing else."""
    rows, insert = target.dataset.rows, prepare(insert_statement(target.dataset.schema))

    def row(number: int) -> tuple[Any, ...]:
        return execute(f"SELECT * FROM t WHERE {ROW_NUMBER} = {number}").fetchall()[0]

    if isinstance(query, Insert):
        numbers, (_, *values) = itertools.count(rows), row(0)
        return Operation(
            lambda: execute(insert, (next(numbers), *values)),
            lambda _: committed(f"SELECT * FROM t WHERE {ROW_NUMBER} >= {rows}"),
        )
    if isinstance(query, Delete):
        number = Delete.row_number(rows)
        change = prepare(f"DELETE FROM t WHERE {ROW_NUMBER} = {number}")
        undo = insert, row(number)
    else:
        change = prepare(f"ALTER TABLE t ADD COLUMN {AddColumn.field.name} BIGINT DEFAULT 0")
        undo = f"ALTER TABLE t DROP COLUMN {AddColumn.field.name}", ()
    execute(change)  # so that every call, the first too, has something to undo
    return Operation(
        lambda: execute(change), lambda _: committed("SELECT * FROM t"), lambda: execute(*undo)
    )
