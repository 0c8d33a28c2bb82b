"""Polars: lazy scans, collected inside the clock."""

import glob
from collections.abc import Callable
from typing import Any

import polars as pl

from ..layouts.databases import ROW_NUMBER
from ..layouts.layout import split_codec
from ..layouts.parquet import Parquet
from ..layouts.text import Csv
from ..storage.s3 import Access
from .operation import Operation, Target, cannot, writing
from .queries import CountRows, Mean, MeanBy, Query, Read, ReadGuessing, Scan, Sql, Take, Write

# Polars has a fast parser for formats of fixed width. Given only the type, it reads
# a whole taxi CSV three times more slowly.
TIME_FORMAT = "%Y-%m-%d %H:%M:%S.%6f"
PAGE_BYTES = 1 << 20  # as pyarrow writes them


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case Sql(), _:
            scan = _source(target, target.dataset.schema.names, statistics=query.statistics)

            def call() -> pl.DataFrame:
                others = {name: pl.scan_parquet(path, glob=False) for name, path in query.others}
                return pl.SQLContext(others, t=scan()).execute(query.text).collect()

            return Operation(call, pl.DataFrame.to_arrow)
        case ReadGuessing(), _:
            scan = _source(target, query.inputs)
            return Operation(
                lambda: scan().collect(),
                lambda frame: frame.cast({pl.Int128: pl.Decimal(38, 0)}).to_arrow(),
            )
        case Mean(), _:
            scan = _scanner(query, target)
            return Operation(lambda: scan().mean().collect(), pl.DataFrame.item)
        case MeanBy((group, _)), _:
            scan = _scanner(query, target)
            return Operation(
                lambda: scan().group_by(_literally(group)).mean().collect(), pl.DataFrame.to_arrow
            )
        case Read(), _:
            scan = _scanner(query, target)
            return Operation(lambda: scan().collect(), pl.DataFrame.to_arrow)
        case Take(), Parquet():
            scan = _source(target, [])
            taken = pl.col(ROW_NUMBER).is_in(Take.row_numbers(target.dataset.rows))
            return Operation(
                lambda: scan().with_row_index(ROW_NUMBER).filter(taken).drop(ROW_NUMBER).collect(),
                pl.DataFrame.to_arrow,
            )
        case CountRows(), Parquet():
            scan = _source(target, [])
            return Operation(lambda: scan().select(pl.len()).collect(), pl.DataFrame.item)
        case Write(), (Csv() | Parquet()) as layout:
            return _writing(target, layout)
    raise cannot(query, target)


def _scanner(query: Scan, target: Target) -> Callable[[], pl.LazyFrame]:
    source, where = _source(target, query.inputs), query.where
    columns = list(map(_literally, query.columns))
    if where:
        return lambda: (
            source().filter(c.test(pl.col(_literally(c.column))) for c in where).select(columns)
        )
    return lambda: source().select(columns)


def _literally(name: str) -> str:
    """Polars takes some names for patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return f"^{pl.escape_regex(name)}$" if is_pattern else name


def _source(
    target: Target, inputs: list[str], *, statistics: bool = True
) -> Callable[[], pl.LazyFrame]:
    stored, path = target.stored, target.stored.sources
    schema = pl.scan_parquet(target.dataset.path, glob=False).collect_schema()
    options: dict[str, Any] = {"glob": False}
    if stored.location.is_remote:
        path = f"{stored.location.url}/" if stored.is_folder else stored.location.url
        options["storage_options"] = _storage_options(stored.location.access())
        options["credential_provider"] = None
    match stored.format:
        case "parquet":
            hive = bool(stored.partitioning)
            return lambda: pl.scan_parquet(
                path, hive_partitioning=hive, use_statistics=statistics, **options
            )
        case "csv" if not stored.typed:
            return lambda: pl.scan_csv(path, try_parse_dates=True, **options)
        case "csv":
            times = [name for name, kind in schema.items() if kind == pl.Datetime("us")]
            types = dict(schema) | dict.fromkeys(times, pl.String)
            # By position: Polars doesn't unescape the quotes in a header.
            return lambda: pl.scan_csv(
                path, schema=types, has_header=False, skip_rows=1, **options
            ).with_columns(pl.col(times).str.to_datetime(TIME_FORMAT, time_unit="us", cache=False))
        case "jsonl":
            needed = {name: schema[name] for name in inputs}
            as_text = {name: _decimals_as_text(kind) for name, kind in needed.items()}
            pattern = glob.escape(str(stored.path))
            return lambda: pl.scan_ndjson(pattern, schema=as_text).cast(needed)  # type: ignore[arg-type]
        case "avro":
            return lambda: pl.read_avro(stored.path, columns=inputs).lazy()
    return lambda: pl.scan_ipc(path, glob=False, hive_partitioning=False)


def _storage_options(access: Access) -> dict[str, str]:
    names = "endpoint_url", "region", "access_key_id", "secret_access_key", "session_token"
    options = {f"aws_{name}": value for name, value in zip(names, access, strict=True) if value}
    return options | {"aws_allow_http": "true"}


def _decimals_as_text(kind: Any) -> Any:
    """Polars writes a decimal to JSON as text, and reads that back only as text."""
    match kind:
        case pl.Decimal():
            return pl.String
        case pl.List():
            return pl.List(_decimals_as_text(kind.inner))
        case pl.Struct():
            return pl.Struct({field.name: _decimals_as_text(field.dtype) for field in kind.fields})
    return kind


def _writing(target: Target, layout: Csv | Parquet) -> Operation:
    frame = pl.read_parquet(target.dataset.path, glob=False)
    codec, level = split_codec(layout.codec)
    options: dict[str, Any] = {
        "compression": "uncompressed" if codec == "none" else codec,
        "compression_level": level,
    }
    if isinstance(layout, Csv):
        return writing(target, lambda: frame.write_csv(target.path, **options))
    options |= {"row_group_size": layout.group_rows, "data_page_size": PAGE_BYTES}
    return writing(target, lambda: frame.write_parquet(target.path, statistics=True, **options))
