"""pandas, with pyarrow's readers and types: its fastest, and integers with nulls stay integers."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa

from ..data.dataset import Dataset
from ..data.profile import has_empty_text
from ..errors import Unsupported
from ..layouts.layout import Csv, Parquet, split_codec
from ..layouts.parquet import writer_options
from .operation import Operation, Target, no_such_query, writing
from .queries import CountRows, Mean, MeanBy, Query, Read, Scan, Write


def operation(query: Query, target: Target) -> Operation:
    pd.set_option("mode.max_threads", target.threads)
    match query, target.layout:
        case Mean((column,)), Csv() | Parquet():
            read = _reader(query, target)
            return Operation(lambda: read()[column].mean(), lambda x: None if x is pd.NA else x)
        case MeanBy((group, _)), Csv() | Parquet():
            read = _reader(query, target)
            return Operation(
                lambda: read().groupby(group, dropna=False, sort=False, as_index=False).mean(),
                _table,
            )
        case Read(), Csv() | Parquet():
            return Operation(_reader(query, target), _table)
        case CountRows(), Parquet():
            return Operation(lambda: len(pd.read_parquet(target.path, columns=[])))
        case Write(), (Csv() | Parquet()) as layout:
            return _writing(target, layout)
    raise no_such_query("pandas", query, target)


def _reader(query: Scan, target: Target) -> Callable[[], pd.DataFrame]:
    columns = list(query.columns)
    types = {name: pd.ArrowDtype(target.dataset.schema.field(name).type) for name in query.inputs}

    if isinstance(target.layout, Csv):
        _require_no_empty_text(target.dataset, query.inputs)

    def read_csv() -> pd.DataFrame:
        frame = pd.read_csv(
            target.path,
            engine="pyarrow",
            usecols=query.inputs,
            dtype=types,
            dtype_backend="pyarrow",
            keep_default_na=False,
            na_values=[""],
        )
        for condition in query.where:
            frame = frame[condition.test(frame[condition.column])]
        return frame[columns]

    def read_parquet() -> pd.DataFrame:
        filters = list(query.where) or None
        return pd.read_parquet(
            target.path, columns=columns, filters=filters, dtype_backend="pyarrow"
        )

    return read_csv if isinstance(target.layout, Csv) else read_parquet


def _writing(target: Target, layout: Csv | Parquet) -> Operation:
    table = target.dataset.table()
    if isinstance(layout, Csv):
        _require_no_empty_text(target.dataset, table.schema.names)
        frame = table.to_pandas(integer_object_nulls=True)  # to_csv is faster on NumPy's types
        codec, level = split_codec(layout.codec)
        compression = {"method": codec, "level": level} if level else None
        return writing(
            target, lambda: frame.to_csv(target.path, index=False, compression=compression)
        )
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    options = writer_options(layout) | {"row_group_size": layout.rows_per_group(len(frame))}
    return writing(target, lambda: frame.to_parquet(target.path, index=False, **options))


def _require_no_empty_text(dataset: Dataset, columns: list[str]) -> None:
    for column in columns:
        if has_empty_text(dataset, column):
            raise Unsupported(f"In CSV, pandas can't tell the empty text in {column} from a null")


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)
