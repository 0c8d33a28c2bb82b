"""DuckDB, on files and on a database of its own."""

import itertools

import duckdb
import pyarrow as pa

from .. import sql
from ..errors import Unsupported
from ..files import remove
from ..layouts.databases import (
    ROW_NUMBER,
    connect_duckdb,
    insert_statement,
    load_duckdb,
    numbered,
)
from ..layouts.layout import Csv, Database, Parquet, split_codec
from .operation import Operation, Target, looking_up, no_such_query, rows_table, writing
from .queries import CountRows, Insert, Lookup, Mean, MeanBy, MeanByMonth, Query, Read, Scan, Write

# Levels that DuckDB uses and can't be talked out of.
FIXED_LEVELS = {(Parquet, "gzip"): 6, (Parquet, "brotli"): 11, (Csv, "zstd"): 3}
# Batches are DuckDB's unit of parallel work on an Arrow table.
WRITE_BATCH_ROWS = 16_384


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case Scan() | CountRows(), Csv() | Parquet() | Database("duckdb"):
            return _selecting(query, target)
        case Write(), (Csv() | Parquet()) as layout:
            return _copying(target, layout)
        case Write(), Database("duckdb"):
            return _loading(target)
        case Lookup(), Database("duckdb"):
            connection = _connect(target)
            (statement,) = connection.extract_statements(f"FROM t WHERE {ROW_NUMBER} = ?")
            return looking_up(target, connection.execute, statement)
        case Insert(), Database("duckdb"):
            return _inserting(target)
    raise no_such_query("DuckDB", query, target)


def _connect(target: Target) -> duckdb.DuckDBPyConnection:
    if isinstance(target.layout, Database):
        return connect_duckdb(target.path, threads=target.threads, read_only=True)
    # Like the other engines, it gets a file's bytes from the operating system at every query.
    return sql.connect(threads=target.threads, enable_external_file_cache=False)


def _selecting(query: Scan | CountRows, target: Target) -> Operation:
    connection = _connect(target)
    statement = _select(query, _source(connection, target))
    if isinstance(query, Mean | CountRows):
        return Operation(lambda: connection.execute(statement).fetchall(), lambda rows: rows[0][0])
    return Operation(lambda: connection.sql(statement).to_arrow_table())


def _select(query: Scan | CountRows, source: str) -> str:
    if isinstance(query, CountRows):
        return f"SELECT count(*) FROM {source}"
    names = list(map(sql.name, query.columns))
    tests = [f"{sql.name(c.column)} {c.operator} {sql.literal(c.value)}" for c in query.where]
    rows = f"FROM {source} WHERE {' AND '.join(tests)}" if tests else f"FROM {source}"
    match query:
        case Mean():
            return f"SELECT avg({names[0]}) {rows}"
        case MeanBy():
            return f"SELECT {names[0]}, avg({names[1]}) {rows} GROUP BY 1"
        case MeanByMonth():
            return f"SELECT date_trunc('month', {names[0]}), avg({names[1]}) {rows} GROUP BY 1"
    assert isinstance(query, Read)
    return f"SELECT {', '.join(names)} {rows}"


def _source(connection: duckdb.DuckDBPyConnection, target: Target) -> str:
    match target.layout:
        case Parquet():
            return sql.read_parquet(target.path)
        case Csv():
            schema = connection.sql(f"DESCRIBE FROM {sql.read_parquet(target.dataset.path)}")
            types = ", ".join(
                f"{sql.literal(c[0])}: {sql.literal(c[1])}" for c in schema.fetchall()
            )
            return (
                f"read_csv({sql.file(target.path)}, columns={{{types}}}, auto_detect=false, "
                "header=true, allow_quoted_nulls=false, hive_partitioning=false)"
            )
    return "t"


def _copying(target: Target, layout: Csv | Parquet) -> Operation:
    codec, level = split_codec(layout.codec)
    options = [
        f"FORMAT {type(layout).__name__}",
        f"COMPRESSION {codec.replace('none', 'uncompressed')}",
    ]
    fixed_level = FIXED_LEVELS.get((type(layout), codec))
    if fixed_level not in (None, level):
        raise Unsupported(f"DuckDB writes {codec} only at level {fixed_level}")
    if level and not fixed_level:
        options.append(f"COMPRESSION_LEVEL {level}")
    if isinstance(layout, Parquet):
        group_rows = layout.rows_per_group(target.dataset.rows)
        options += [
            f"ROW_GROUP_SIZE {group_rows}",
            "PARQUET_VERSION V1",
            "WRITE_BLOOM_FILTER false",
        ]
    connection = _connect(target)
    connection.register("t", _in_batches(target.dataset.table()))
    statement = f"COPY t TO {sql.literal(target.path)} ({', '.join(options)})"
    return writing(target, lambda: connection.execute(statement))


def _loading(target: Target) -> Operation:
    table = _in_batches(numbered(target.dataset).read_all())
    connection = sql.connect()

    def start_afresh() -> None:
        nonlocal connection
        connection.close()
        remove(target.path)
        connection = connect_duckdb(target.path, threads=target.threads)

    return Operation(
        lambda: load_duckdb(connection, table),
        lambda _: connection.table("t").to_arrow_table(),
        reset=start_afresh,
    )


def _inserting(target: Target) -> Operation:
    connection = connect_duckdb(target.path, threads=target.threads)
    rows = target.dataset.rows
    _, *values = connection.execute(f"FROM t WHERE {ROW_NUMBER} = 0").fetchall()[0]
    (statement,) = connection.extract_statements(insert_statement(target.dataset.schema))
    numbers = itertools.count(rows)

    def committed(_: object) -> pa.Table:  # another connection sees nothing else
        added = connection.cursor().execute(f"FROM t WHERE {ROW_NUMBER} >= {rows}")
        return rows_table(added.fetchall())

    return Operation(lambda: connection.execute(statement, (next(numbers), *values)), committed)


def _in_batches(table: pa.Table) -> pa.Table:
    return pa.Table.from_batches(table.to_batches(WRITE_BATCH_ROWS))
