"""DuckDB, on files and on a database of its own."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from .. import sql
from ..data.profile import first_column_with
from ..errors import Unsupported
from ..layouts.databases import ROW_NUMBER, Database, connect_duckdb, load_duckdb, numbered
from ..layouts.folders import Folder
from ..layouts.layout import Stored, split_codec
from ..layouts.parquet import Parquet
from ..layouts.text import Csv
from ..storage.files import partial_in, remove
from ..storage.s3 import Access
from . import queries as q
from .database_edits import edit
from .operation import Operation, Target, cannot, looking_up, writing

# Levels that DuckDB uses and can't be talked out of.
FIXED_LEVELS = {(Parquet, "gzip"): 6, (Parquet, "brotli"): 11, (Csv, "zstd"): 3}
# Batches are DuckDB's unit of parallel work on an Arrow table.
WRITE_BATCH_ROWS = 16_384
FEW_ROWS = 100


def operation(query: q.Query, target: Target) -> Operation:
    match query, target.layout:
        case q.Sql(), _:
            connection = connect(target)
            # Not through a view, which adds a sixth to a quick query.
            statement = _source(connection, target).join(query.around_table)
            return sql_operation(query, target, connection, lambda: statement)
        case q.Scan() | q.CountRows(), _:
            return _selecting(query, target)
        case q.Take(), Parquet():
            connection = connect(target)
            numbers = ", ".join(map(str, q.Take.row_numbers(target.dataset.rows)))
            statement = f"FROM {_source(connection, target)} WHERE file_row_number IN ({numbers})"
            return Operation(lambda: connection.sql(statement).to_arrow_table())
        case q.Write(), (Csv() | Parquet()) as layout:
            connection = connect(target)
            connection.register("t", _in_batches(target.dataset.table()))
            statement = f"COPY t TO {sql.literal(target.path)} ({_copy_options(layout)})"
            return writing(target, lambda: connection.execute(statement))
        case q.Compact(), Folder():
            return _compacting(target)
        case q.Write(), Database("duckdb"):
            return _loading(target)
        case q.Lookup(), Database("duckdb"):
            _require_microseconds(target)
            connection = connect(target)
            (lookup,) = connection.extract_statements(f"FROM t WHERE {ROW_NUMBER} = ?")
            return looking_up(target, connection.execute, lookup)
        case q.Edit(), Database("duckdb"):
            if isinstance(query, q.Insert):
                _require_microseconds(target)
            connection = connect(target, read_only=False)
            return edit(
                query,
                target,
                connection.execute,
                prepare=lambda text: connection.extract_statements(text)[0],
                committed=lambda select: connection.cursor().sql(select).to_arrow_table(),
            )
    raise cannot(query, target)


def sql_operation(
    query: q.Sql,
    target: Target,
    connection: duckdb.DuckDBPyConnection,
    statement: Callable[[], str],
) -> Operation:
    """The connection reads no other file, whatever got past the parser."""
    if not query.statistics:
        connection.execute("SET disabled_optimizers = 'filter_pushdown,statistics_propagation'")
    stored = target.stored
    paths = [] if stored.location.is_remote else stored.paths
    if stored.location.is_remote and stored.is_folder:
        connection.execute("SET allowed_directories = ?", [[stored.location.url]])
    for name, path in query.others:
        connection.execute(f"CREATE VIEW {sql.name(name)} AS FROM {sql.read_parquet(Path(path))}")
        paths.append(Path(path))
    connection.execute(f"SET allowed_paths = {_patterns(stored)} || ?", [list(map(str, paths))])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")

    as_tuples = False

    def call() -> object:
        if as_tuples:
            return connection.execute(statement()).fetchall()
        return connection.sql(statement()).to_arrow_table()

    def answer(first: pa.Table) -> pa.Table:
        """A few rows come quicker as tuples, though times with zones would need pytz."""
        nonlocal as_tuples
        as_tuples = len(first) <= FEW_ROWS and "tz=" not in str(first.schema)
        return first

    return Operation(call, answer)


def connect(target: Target, *, read_only: bool = True) -> duckdb.DuckDBPyConnection:
    if target.stored.format == "duckdb":
        connection = connect_duckdb(target.path, threads=target.threads, read_only=read_only)
    else:  # like the other engines, it gets a file's bytes from the operating system at every query
        connection = sql.connect(threads=target.threads, enable_external_file_cache=False)
    return target.closing.enter_context(connection)


def _require_microseconds(target: Target) -> None:
    def in_nanoseconds(kind: pa.DataType) -> bool:
        return kind == pa.timestamp("ns")

    if name := first_column_with(target.dataset, in_nanoseconds, "epoch_ns({}) % 1000 != 0"):
        raise Unsupported(f"DuckDB's rows in Python can't hold the nanoseconds of {name}")


def _selecting(query: q.Scan | q.CountRows, target: Target) -> Operation:
    connection = connect(target)
    statement = _select(query, _source(connection, target))
    if isinstance(query, q.Mean | q.CountRows):
        return Operation(lambda: connection.execute(statement).fetchall(), lambda rows: rows[0][0])
    return Operation(lambda: connection.sql(statement).to_arrow_table())


def _select(query: q.Scan | q.CountRows, source: str) -> str:
    if isinstance(query, q.CountRows):
        return f"SELECT count(*) FROM {source}"
    names = list(map(sql.name, query.columns))
    tests = [predicate.sql for predicate in query.where]
    rows = f"FROM {source} WHERE {' AND '.join(tests)}" if tests else f"FROM {source}"
    match query:
        case q.Mean():
            return f"SELECT avg({names[0]}) {rows}"
        case q.MeanBy():
            return f"SELECT {names[0]}, avg({names[1]}) {rows} GROUP BY 1"
        case q.MeanByMonth():
            return f"SELECT date_trunc('month', {names[0]}), avg({names[1]}) {rows} GROUP BY 1"
    return f"SELECT {', '.join(names)} {rows}"


def _source(connection: duckdb.DuckDBPyConnection, target: Target) -> str:
    stored = target.stored
    if stored.format == "duckdb":
        return "t"
    if stored.location.is_remote:
        connection.execute(f"LOAD httpfs; CREATE SECRET ({_secret(stored.location.access())})")
    options = f"{_patterns(stored)}, hive_partitioning={bool(stored.partitioning)}"
    if stored.format != "parquet" and stored.typed:
        described = connection.sql(f"DESCRIBE FROM {sql.read_parquet(target.dataset.path)}")
        types = (
            f"{sql.literal(name)}: {sql.literal(kind)}" for name, kind, *_ in described.fetchall()
        )
        options += f", columns={{{', '.join(types)}}}"
        if stored.format == "csv":
            options += ", auto_detect=false, header=true, allow_quoted_nulls=false"
    return f"read_{stored.format.replace('jsonl', 'ndjson')}({options})"


def _secret(access: Access) -> str:
    settings: dict[str, object] = {
        "TYPE": "s3",
        "REGION": access.region,
        "KEY_ID": access.key,
        "SECRET": access.secret,
        "SESSION_TOKEN": access.token or "",
    }
    if access.endpoint:
        scheme, _, host = access.endpoint.rstrip("/").rpartition("://")
        settings |= {"ENDPOINT": host, "USE_SSL": scheme != "http", "URL_STYLE": "path"}
    return ", ".join(f"{name} {sql.literal(value)}" for name, value in settings.items())


def _patterns(stored: Stored) -> str:
    if stored.location.is_remote:
        url = stored.location.url
        patterns = [sql.literal(f"{url}/**" if stored.is_folder else url)]
    elif stored.files:
        patterns = [sql.file(stored.location.path / name) for name in stored.files]
    else:
        depth = 1 + len(stored.partitioning) if stored.is_folder else 0
        patterns = [sql.file(stored.location.path, "/*" * depth)]
    return f"[{', '.join(patterns)}]"


def _compacting(target: Target) -> Operation:
    connection = connect(target)
    path = target.closing.enter_context(partial_in(target.stored.location.path.parent))
    rows, options = _source(connection, target), _copy_options(Parquet())
    statement = f"COPY (FROM {rows}) TO {sql.literal(path)} ({options})"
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
        connection = connect(target, read_only=False)

    return Operation(
        lambda: load_duckdb(connection, table),
        lambda _: connection.table("t").to_arrow_table(),
        reset=start_afresh,
    )


def _in_batches(table: pa.Table) -> pa.Table:
    return pa.Table.from_batches(table.to_batches(WRITE_BATCH_ROWS))
