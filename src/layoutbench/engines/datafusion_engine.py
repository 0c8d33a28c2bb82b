"""DataFusion. A context caches footers, statistics and listings, so each call makes its own.

That takes about 0.1 ms. With the caches off instead, one query would read a footer five times.
"""

import os
import tempfile
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import pyarrow as pa
from datafusion import DataFrame, Expr, SessionConfig, SessionContext, SQLOptions, col, functions
from datafusion.object_store import AmazonS3
from datafusion.options import CsvReadOptions

from .. import sql
from ..data.kinds import is_text, value_type
from ..data.profile import first_column_with
from ..errors import Unsupported
from ..layouts.layout import split_codec
from ..layouts.parquet import Parquet
from ..layouts.text import Csv, has_line_breaks
from ..storage.location import Location
from ..storage.s3 import split_url
from .operation import Operation, Target, cannot, writing
from .queries import CountRows, Mean, MeanBy, Query, Read, Scan, Sql, Write

SETTINGS = {
    "execution.listing_table_ignore_subdirectory": False,
    "execution.parquet.metadata_size_hint": 1 << 16,  # its own 512 KiB is meant for object stores
    "execution.parquet.reorder_filters": True,
    "sql_parser.dialect": "duckdb",
    "sql_parser.enable_ident_normalization": False,  # or names in mixed case would need quotes
}
SKIPPING = (
    "execution.collect_statistics",
    "execution.parquet.bloom_filter_on_read",
    "execution.parquet.enable_page_index",
    "execution.parquet.pruning",
    "execution.parquet.pushdown_filters",
)
# Its defaults, which are meant for S3. Filtering as it reads would add requests that wait in turn.
REMOTE_SETTINGS = {
    "execution.parquet.metadata_size_hint": 1 << 19,
    "execution.parquet.pushdown_filters": False,
}
CODECS = {"none": "uncompressed", "lz4": "lz4_raw"}
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def operation(query: Query, target: Target) -> Operation:
    os.environ["TOKIO_WORKER_THREADS"] = str(target.threads)  # read at the first query
    match query, target.layout:
        case Sql(), _:
            context = _opener(target, target.dataset.schema.names, statistics=query.statistics)
            text = "t".join(query.around_table)  # which the user may have written as T
            # A context knows only its tables, and these statements alone could name a file.
            only_queries = (
                SQLOptions()
                .with_allow_ddl(False)
                .with_allow_dml(False)
                .with_allow_statements(False)
            )

            def call() -> pa.Table:
                session = context()
                for name, path in query.others:
                    session.register_parquet(sql.name(name), Path(path).absolute().as_uri())
                return session.sql(text, only_queries).to_arrow_table()

            return Operation(call)
        case Mean((column,)), _:
            scan, mean = _scanner(query, target), _mean(column)
            return Operation(
                lambda: scan().aggregate([], mean).to_arrow_table(), lambda t: t[0][0].as_py()
            )
        case MeanBy((group, column)), _:
            scan, key, mean = _scanner(query, target), _column(group), _mean(column)
            return Operation(lambda: scan().aggregate(key, mean).to_arrow_table())
        case Read(), _:
            scan, columns = _scanner(query, target), list(map(_column, query.columns))
            return Operation(lambda: scan().select(*columns).to_arrow_table())
        case CountRows(), Parquet():
            context = _opener(target, [])
            return Operation(lambda: context().table("t").count())
        case Write(), (Csv() | Parquet()) as layout:
            return _writing(target, layout)
    raise cannot(query, target)


def _column(name: str) -> Expr:
    return col(sql.name(name))


def _mean(name: str) -> Expr:
    """The mean of decimals would be rounded."""
    return functions.avg(_column(name).cast(pa.float64()))


def _scanner(query: Scan, target: Target) -> Callable[[], DataFrame]:
    context = _opener(target, query.inputs)
    tests = [condition.test(_column(condition.column)) for condition in query.where]
    return lambda: reduce(DataFrame.filter, tests, context().table("t"))


def _config(target: Target, *, statistics: bool = True) -> SessionConfig:
    settings = SETTINGS | dict.fromkeys(SKIPPING, statistics)
    settings |= REMOTE_SETTINGS if target.stored.location.is_remote else {}
    settings["execution.target_partitions"] = target.threads
    return SessionConfig({f"datafusion.{k}": str(v).lower() for k, v in settings.items()})


def _opener(
    target: Target, inputs: list[str], *, statistics: bool = True
) -> Callable[[], SessionContext]:
    config = _config(target, statistics=statistics)
    register = _registration(target, inputs, statistics=statistics)
    location = target.stored.location
    client = _s3_client(location) if location.is_remote else None

    def opened() -> SessionContext:
        context = SessionContext(config)
        if client:
            context.register_object_store("s3://", client)
        register(context)
        return context

    return opened


def _s3_client(location: Location) -> object:
    endpoint, *keys = location.access()
    return AmazonS3(split_url(location.url)[0], *keys, endpoint=endpoint, allow_http=True)


def _registration(
    target: Target, inputs: list[str], *, statistics: bool
) -> Callable[[SessionContext], None]:
    stored, dataset = target.stored, target.dataset
    types = {field.name: value_type(field.type) for field in dataset.schema}
    keys = [(key, types.pop(key, pa.string())) for key in stored.partitioning]
    # It takes a path for a pattern, and a URL as it is.
    url = stored.location.url if stored.location.is_remote else _listed(target).as_uri()
    if stored.is_folder:
        url += "/"
    compression = COMPRESSIONS.get(Path(stored.files[0] if stored.files else url).suffix)
    match stored.format:
        case "parquet":
            return lambda context: context.register_parquet(
                "t", url, keys, parquet_pruning=statistics, file_extension=""
            )
        case "feather":
            return lambda context: context.register_arrow("t", url, file_extension="")
        case "avro":
            return lambda context: context.register_avro("t", url, file_extension="")
        case "jsonl":
            needed = pa.schema({name: types[name] for name in inputs})
            return lambda context: context.register_json(
                "t", url, needed, file_extension="", file_compression_type=compression
            )
    if stored.typed and (empty := first_column_with(dataset, is_text, "{} = ''", inputs)):
        raise Unsupported(f"In CSV, DataFusion can't tell the empty text in {empty} from a null")
    # Its CSV parser has no large strings.
    types |= {name: pa.string() for name, kind in types.items() if is_text(kind)}
    options = CsvReadOptions(
        schema=pa.schema(types) if stored.typed else None,
        newlines_in_values=has_line_breaks(dataset),  # which keeps a file to one thread
        table_partition_cols=keys,
        file_extension="",
        file_compression_type=compression or "",
    )
    return lambda context: context.register_csv("t", url, options=options)


def _listed(target: Target) -> Path:
    """It finds partitions only by listing a folder, so the folder must hold nothing else."""
    root, names = target.stored.location.path.absolute(), target.stored.files
    if target.stored.fills_its_folder():
        return root
    links = Path(target.closing.enter_context(tempfile.TemporaryDirectory()))
    for name in names:
        (links / name).parent.mkdir(parents=True, exist_ok=True)
        (links / name).symlink_to(root / name)
    return links


def _writing(target: Target, layout: Csv | Parquet) -> Operation:
    codec, level = split_codec(layout.codec)
    codec = CODECS.get(codec, codec)
    options: dict[str, object] = {"compression": codec}
    if isinstance(layout, Parquet):
        options |= {
            "compression": f"{codec}({level})" if level else codec,
            "max_row_group_size": layout.group_rows,
            "maximum_parallel_row_group_writers": target.threads,
            "statistics_enabled": "chunk",
        }
    elif level:
        options["compression_level"] = level
    listed = ", ".join(f"'format.{name}' '{value}'" for name, value in options.items())
    url = sql.literal(target.path.absolute().as_uri())
    statement = f"COPY t TO {url} STORED AS {layout.format} OPTIONS ({listed})"
    context = SessionContext(_config(target))
    context.register_record_batches("t", [target.dataset.table().to_batches()])
    return writing(target, lambda: context.sql(statement).collect())
