"""pandas, with pyarrow's readers and types: its fastest, and integers with nulls stay integers."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import pyarrow as pa

from ..data.dataset import Dataset
from ..data.kinds import is_text, value_type
from ..data.profile import first_column_with
from ..errors import Unsupported
from ..layouts.layout import split_codec
from ..layouts.parquet import Parquet
from ..layouts.text import Csv
from .operation import Operation, Target, cannot, writing
from .queries import CountRows, Mean, MeanBy, Query, Read, ReadGuessing, Scan, Write

ARROW = {"engine": "pyarrow", "dtype_backend": "pyarrow"}
NO_INDEX = {"ignore_metadata": True}  # a table that pandas wrote has the same columns as any other
PANDAS_2 = pd.__version__.startswith("2.")  # which `compare --run` may time


def operation(query: Query, target: Target) -> Operation:
    if not PANDAS_2:
        pd.set_option("mode.max_threads", target.threads)
    match query, target.layout:
        case ReadGuessing(), _:
            return Operation(lambda: pd.read_csv(target.path, **ARROW), _table)
        case Mean((column,)), _:
            read = _measure_reader(query, target)
            return Operation(lambda: read()[column].mean(), lambda x: None if x is pd.NA else x)
        case MeanBy((group, _)), _:
            read = _measure_reader(query, target)
            return Operation(
                lambda: read().groupby(group, dropna=False, sort=False, as_index=False).mean(),
                _table,
            )
        case Read(), _:
            return Operation(_reader(query, target), _table)
        case CountRows(), Parquet():
            return Operation(lambda: len(pd.read_parquet(target.path, columns=[])))
        case Write(), (Csv() | Parquet()) as layout:
            return _writing(target, layout)
    raise cannot(query, target)


def _measure_reader(query: Scan, target: Target) -> Callable[[], pd.DataFrame]:
    """The mean of decimals would be rounded to their scale."""
    read, measure = _reader(query, target), query.columns[-1]
    if pa.types.is_decimal(target.dataset.schema.field(measure).type):
        return lambda: read().astype({measure: pd.ArrowDtype(pa.float64())})
    return read


def _reader(query: Scan, target: Target) -> Callable[[], pd.DataFrame]:
    columns, where = list(query.columns), list(query.where)
    if target.stored.format == "parquet":
        return partial(
            pd.read_parquet,
            target.stored.sources,
            columns=columns,
            filters=where or None,
            **({} if PANDAS_2 else {"to_pandas_kwargs": NO_INDEX}),
            **ARROW,
        )
    source = _source(query, target)

    def read() -> pd.DataFrame:
        frame = source()
        for condition in where:
            frame = frame[condition.test(frame[condition.column])]
        return frame[columns]

    return read


def _source(query: Scan, target: Target) -> Callable[[], pd.DataFrame]:
    path, inputs = target.path, query.inputs
    types = {
        name: pd.ArrowDtype(value_type(target.dataset.schema.field(name).type)) for name in inputs
    }
    match target.stored.format:
        case "csv":
            _require_no_empty_text(target.dataset, inputs)
            nulls = {"keep_default_na": False, "na_values": [""]}
            return partial(pd.read_csv, path, usecols=inputs, dtype=types, **nulls, **ARROW)
        case "jsonl":  # it has no way to read only some columns
            return lambda: pd.read_json(path, lines=True, **ARROW)[inputs].astype(types)
        case "orc":
            return partial(pd.read_orc, path, columns=inputs, dtype_backend="pyarrow")
    return partial(pd.read_feather, path, columns=inputs, dtype_backend="pyarrow")


def _writing(target: Target, layout: Csv | Parquet) -> Operation:
    table = target.dataset.table()
    if isinstance(layout, Csv):
        _require_no_empty_text(target.dataset, table.schema.names)
        # to_csv is faster on NumPy's types.
        frame = table.to_pandas(**NO_INDEX, integer_object_nulls=True)
        codec, level = split_codec(layout.codec)
        compression = {"method": codec, "level": level} if level else None
        return writing(
            target, lambda: frame.to_csv(target.path, index=False, compression=compression)
        )
    frame = table.to_pandas(**NO_INDEX, types_mapper=pd.ArrowDtype)
    options = layout.pyarrow_options(table.schema)
    options["row_group_size"] = layout.group_rows
    return writing(target, lambda: frame.to_parquet(target.path, index=False, **options))


def _require_no_empty_text(dataset: Dataset, columns: list[str]) -> None:
    if column := first_column_with(dataset, is_text, "{} = ''", columns):
        raise Unsupported(f"In CSV, pandas can't tell the empty text in {column} from a null")


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)
