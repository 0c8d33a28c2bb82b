"""pyarrow."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet as pq

from ..layouts.binary import Feather, Orc
from ..layouts.folders import ByMonth, Folder
from ..layouts.parquet import Parquet, ParquetData
from ..layouts.text import Csv, JsonLines, csv_reader
from . import file_edits
from .epochs import epoch
from .operation import Operation, Target, cannot, writing
from .queries import (
    Append,
    CountRows,
    Edit,
    Epoch,
    Mean,
    MeanBy,
    Query,
    Read,
    ReadGuessing,
    Scan,
    Write,
)


def operation(query: Query, target: Target) -> Operation:
    match query, target.layout:
        case ReadGuessing(), Csv():
            nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
            return Operation(lambda: pyarrow.csv.read_csv(target.path, convert_options=nulls))
        case Mean(), _:
            scan = _scanner(query, target)
            return Operation(lambda: mean(scan()[0]), lambda found: found.as_py())
        case MeanBy(), _:
            scan = _scanner(query, target)
            return Operation(lambda: _mean_by(scan()))
        case Read(), _:
            return Operation(_scanner(query, target))
        case Epoch(), Csv() | Parquet():
            return epoch(query, target)
        case CountRows(), Parquet():
            return Operation(lambda: pq.read_metadata(target.path).num_rows)
        case Write(), (Csv() | Parquet()) as layout:
            table = target.dataset.table()
            return writing(target, lambda: file_edits.write(target.path, layout, table))
        case Append(), Folder():
            return file_edits.new_file(target)
        case Edit(), (Csv() | Parquet()) as layout:
            return file_edits.edit(query, layout, target)
    raise cannot("pyarrow", query, target)


def mean(numbers: pa.ChunkedArray) -> pa.Scalar:
    return pc.mean(_unrounded(numbers))


def _mean_by(table: pa.Table) -> pa.Table:
    groups = pa.table({"group": table[0], "x": _unrounded(table[1])}).unify_dictionaries()
    return groups.group_by("group").aggregate([("x", "mean")])


def _unrounded(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """The mean of decimals would be rounded to their scale."""
    return numbers.cast(pa.float64()) if pa.types.is_decimal(numbers.type) else numbers


def _scanner(query: Scan, target: Target) -> Callable[[], pa.Table]:
    path, schema, inputs = target.path, target.dataset.schema, query.inputs
    columns, filters = list(query.columns), list(target.where(query)) or None
    if isinstance(target.layout, ParquetData):
        hive = "hive" if isinstance(target.layout, ByMonth) else None
        return lambda: pq.read_table(path, columns=columns, filters=filters, partitioning=hive)
    json_options = pyarrow.json.ParseOptions(
        pa.schema(map(schema.field, inputs)), unexpected_field_behavior="ignore"
    )
    readers: dict[type, Callable[[], pa.Table]] = {
        Csv: partial(csv_reader(target.dataset, inputs), path),
        JsonLines: lambda: pyarrow.json.read_json(path, parse_options=json_options),
        Orc: lambda: pyarrow.orc.read_table(path, inputs),
        Feather: lambda: pyarrow.feather.read_table(path, inputs, memory_map=False),
    }
    if not (read := readers.get(type(target.layout))):
        raise cannot("pyarrow", query, target)
    if filters:
        return lambda: read().filter(pq.filters_to_expression(filters)).select(columns)
    return lambda: read().select(columns)
