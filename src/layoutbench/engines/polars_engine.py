"""Polars: lazy scans, collected inside the clock."""

from collections.abc import Callable
from typing import Any

import polars as pl

from ..layouts.layout import Csv, Parquet, split_codec
from .operation import Operation, Target, no_such_query, writing
from .queries import CountRows, Mean, MeanBy, Query, Read, Scan, Write

# Polars has a fast parser for formats of fixed width. Given only the type, it reads
# a whole taxi CSV three times more slowly.
TIME_FORMAT = "%Y-%m-%d %H:%M:%S.%6f"


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case Mean(), Csv() | Parquet():
            scan = _scanner(query, target)
            return Operation(lambda: scan().mean().collect(), pl.DataFrame.item)
        case MeanBy((group, _)), Csv() | Parquet():
            scan = _scanner(query, target)
            return Operation(lambda: scan().group_by(group).mean().collect(), pl.DataFrame.to_arrow)
        case Read(), Csv() | Parquet():
            scan = _scanner(query, target)
            return Operation(lambda: scan().collect(), pl.DataFrame.to_arrow)
        case CountRows(), Parquet():
            return Operation(
                lambda: pl.scan_parquet(target.path, glob=False).select(pl.len()).collect(),
                pl.DataFrame.item,
            )
        case Write(), (Csv() | Parquet()) as layout:
            return _writing(target, layout)
    raise no_such_query("Polars", query, target)


def _scanner(query: Scan, target: Target) -> Callable[[], pl.LazyFrame]:
    schema = pl.scan_parquet(target.dataset.path, glob=False).collect_schema()
    times = [name for name, kind in schema.items() if kind == pl.Datetime("us")]
    csv_schema = dict(schema) | dict.fromkeys(times, pl.String)

    def scan() -> pl.LazyFrame:
        if isinstance(target.layout, Csv):
            # By position: Polars doesn't unescape the quotes in a header.
            frame = pl.scan_csv(
                target.path, schema=csv_schema, has_header=False, skip_rows=1, glob=False
            ).with_columns(pl.col(times).str.to_datetime(TIME_FORMAT, time_unit="us", cache=False))
        else:
            frame = pl.scan_parquet(target.path, glob=False)
        if query.where:
            frame = frame.filter(c.test(pl.col(c.column)) for c in query.where)
        return frame.select(query.columns)

    return scan


def _writing(target: Target, layout: Csv | Parquet) -> Operation:
    frame = pl.read_parquet(target.dataset.path, glob=False)
    codec, level = split_codec(layout.codec)
    options: dict[str, Any] = {
        "compression": "uncompressed" if codec == "none" else codec,
        "compression_level": level,
    }
    if isinstance(layout, Csv):
        return writing(target, lambda: frame.write_csv(target.path, **options))
    options |= {"row_group_size": layout.rows_per_group(len(frame)), "data_page_size": 1 << 20}
    return writing(target, lambda: frame.write_parquet(target.path, statistics=True, **options))
