"""DuckDB, on files and on a database of its own."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from .. import sql
from ..data.profile import first_column_with
from ..errors import Unsupported
from ..files import remove
from ..layouts.databases import ROW_NUMBER, Database, connect_duckdb, load_duckdb, numbered
from ..layouts.folders import PART, ByMonth, Folder
from ..layouts.layout import split_codec
from ..layouts.parquet import Parquet, ParquetData
from ..layouts.text import Csv, JsonLines
from .database_edits import edit
from .operation import Operation, Target, cannot, looking_up, writing
from .queries import (
    Compact,
    CountRows,
    Edit,
    Insert,
    Lookup,
    Mean,
    MeanBy,
    MeanByMonth,
    Query,
    ReadGuessing,
    Scan,
    Write,
)

# Levels that DuckDB uses and can't be talked out of.
FIXED_LEVELS = {(Parquet, "gzip"): 6, (Parquet, "brotli"): 11, (Csv, "zstd"): 3}
# Batches are DuckDB's unit of parallel work on an Arrow table.
WRITE_BATCH_ROWS = 16_384


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case Scan() | CountRows(), _:
            return _selecting(query, target)
        case Write(), (Csv() | Parquet()) as layout:
            connection = _connect(target)
            connection.register("t", _in_batches(target.dataset.table()))
            statement = f"COPY t TO {sql.literal(target.path)} ({_copy_options(layout)})"
            return writing(target, lambda: connection.execute(statement))
        case Compact(), Folder():
            return _compacting(query, target)
        case Write(), Database("duckdb"):
            return _loading(target)
        case Lookup(), Database("duckdb"):
            _require_microseconds(target)
            connection = _connect(target)
            (lookup,) = connection.extract_statements(f"FROM t WHERE {ROW_NUMBER} = ?")
            return looking_up(target, connection.execute, lookup)
        case Edit(), Database("duckdb"):
            if isinstance(query, Insert):
                _require_microseconds(target)
            connection = _connect(target, read_only=False)
            return edit(
                query,
                target,
                connection.execute,
                prepare=lambda text: connection.extract_statements(text)[0],
                committed=lambda select: connection.cursor().sql(select).to_arrow_table(),
            )
    raise cannot("DuckDB", query, target)


def _connect(target: Target, *, read_only: bool = True) -> duckdb.DuckDBPyConnection:
    if isinstance(target.layout, Database):
        connection = connect_duckdb(target.path, threads=target.threads, read_only=read_only)
    else:  # like the other engines, it gets a file's bytes from the operating system at every query
        connection = sql.connect(threads=target.threads, enable_external_file_cache=False)
    return target.closing.enter_context(connection)


def _require_microseconds(target: Target) -> None:
    def in_nanoseconds(kind: pa.DataType) -> bool:
        return kind == pa.timestamp("ns")

    if name := first_column_with(target.dataset, in_nanoseconds, "epoch_ns({}) % 1000 != 0"):
        raise Unsupported(f"DuckDB's rows in Python can't hold the nanoseconds of {name}")


def _selecting(query: Scan | CountRows, target: Target) -> Operation:
    connection = _connect(target)
    statement = _select(query, _source(connection, query, target), target)
    if isinstance(query, Mean | CountRows):
        return Operation(lambda: connection.execute(statement).fetchall(), lambda rows: rows[0][0])
    return Operation(lambda: connection.sql(statement).to_arrow_table())


def _select(query: Scan | CountRows, source: str, target: Target) -> str:
    if isinstance(query, CountRows):
        return f"SELECT count(*) FROM {source}"
    names = list(map(sql.name, query.columns))
    tests = [condition.sql for condition in target.where(query)]
    rows = f"FROM {source} WHERE {' AND '.join(tests)}" if tests else f"FROM {source}"
    match query:
        case Mean():
            return f"SELECT avg({names[0]}) {rows}"
        case MeanBy():
            return f"SELECT {names[0]}, avg({names[1]}) {rows} GROUP BY 1"
        case MeanByMonth():
            return f"SELECT date_trunc('month', {names[0]}), avg({names[1]}) {rows} GROUP BY 1"
    return f"SELECT {', '.join(names)} {rows}"


def _source(connection: duckdb.DuckDBPyConnection, query: Query, target: Target) -> str:
    file, prepared = sql.file(target.path), sql.read_parquet(target.dataset.path)
    described = connection.sql(f"DESCRIBE FROM {prepared}").fetchall()
    types = ", ".join(f"{sql.literal(name)}: {sql.literal(kind)}" for name, kind, *_ in described)
    match target.layout:
        case Database("duckdb"):
            return "t"
        case ByMonth():
            return f"read_parquet({file} || '/*/*.parquet', hive_partitioning=true)"
        case Folder():
            return f"read_parquet({file} || '/*.parquet', hive_partitioning=false)"
        case ParquetData():
            return sql.read_parquet(target.path)
        case Csv() if isinstance(query, ReadGuessing):
            return f"read_csv({file}, hive_partitioning=false)"
        case Csv():
            return (
                f"read_csv({file}, columns={{{types}}}, auto_detect=false, header=true, "
                "allow_quoted_nulls=false, hive_partitioning=false)"
            )
        case JsonLines():
            return f"read_ndjson({file}, columns={{{types}}}, hive_partitioning=false)"
    raise cannot("DuckDB", query, target)


def _compacting(query: Compact, target: Target) -> Operation:
    connection, path = _connect(target), target.scratch / "compacted.parquet"
    rows = _source(connection, query, target)
    statement = f"COPY (FROM {rows}) TO {sql.literal(path)} ({_copy_options(PART)})"
    return Operation(
        lambda: connection.execute(statement),
        lambda _: pq.ParquetFile(path).read(),
        reset=lambda: remove(path),
    )


def _copy_options(layout: Csv | Parquet) -> str:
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
        options += [
            f"ROW_GROUP_SIZE {layout.group_rows}",
            "PARQUET_VERSION V1",
            "WRITE_BLOOM_FILTER false",
        ]
    return ", ".join(options)


def _loading(target: Target) -> Operation:
    table = _in_batches(numbered(target.dataset).read_all())
    connection = sql.connect()

    def start_afresh() -> None:
        nonlocal connection
        connection.close()
        remove(target.path)
        connection = _connect(target, read_only=False)

    return Operation(
        lambda: load_duckdb(connection, table),
        lambda _: connection.table("t").to_arrow_table(),
        reset=start_afresh,
    )


def _in_batches(table: pa.Table) -> pa.Table:
    return pa.Table.from_batches(table.to_batches(WRITE_BATCH_ROWS))
