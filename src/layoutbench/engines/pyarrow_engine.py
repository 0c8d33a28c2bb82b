"""pyarrow."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet as pq

from ..data.kinds import without_views
from ..layouts.folders import Folder
from ..layouts.layout import Stored
from ..layouts.parquet import Parquet
from ..layouts.text import Csv, csv_reader
from . import file_edits
from . import queries as q
from .epochs import epoch
from .operation import Operation, Target, cannot, writing

REQUEST_BYTES = 16 << 20  # of text on S3. Unbuffered, each megabyte would be a request


def operation(query: q.Query, target: Target) -> Operation:
    match query, target.layout:
        case q.Sql(), _:
            return _through_duckdb(query, target)
        case q.ReadGuessing(), _:
            nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
            return Operation(lambda: pyarrow.csv.read_csv(target.path, convert_options=nulls))
        case q.Mean(), _:
            scan = _scanner(query, target)
            return Operation(lambda: mean(scan()[0]), lambda found: found.as_py())
        case q.MeanBy(), _:
            scan = _scanner(query, target)
            return Operation(lambda: _mean_by(scan()))
        case q.Read(), _:
            return Operation(_scanner(query, target))
        case q.Take(), Parquet(group_rows=group_rows):
            return _taking(target, group_rows)
        case q.Epoch(), Csv() | Parquet():
            return epoch(query, target)
        case q.CountRows(), Parquet():
            path, files = _opened(target.stored)
            return Operation(lambda: pq.read_metadata(path, filesystem=files).num_rows)
        case q.Write(), (Csv() | Parquet()) as layout:
            table = target.dataset.table()
            return writing(target, lambda: file_edits.write(target.path, layout, table))
        case q.Append(), Folder():
            return file_edits.new_file(target)
        case q.Edit(), (Csv() | Parquet()) as layout:
            return file_edits.edit(query, layout, target)
    raise cannot(query, target)


def _through_duckdb(query: q.Sql, target: Target) -> Operation:
    """pyarrow has no SQL. DuckDB hands it the columns and the filter, and does what is left."""
    import pyarrow.dataset

    from .duckdb_engine import connect, sql_operation

    stored, connection = target.stored, connect(target)
    sources, files = _opened(stored)
    hive = "hive" if stored.partitioning else None
    has_views = target.dataset.schema != without_views(target.dataset.schema)

    def statement() -> str:
        table = pyarrow.dataset.dataset(sources, None, stored.format, files, hive)
        # With a view of text in the schema, DuckDB would hand it no filter at all.
        if has_views:
            parts, schema = list(table.get_fragments()), without_views(table.schema)
            table = pyarrow.dataset.FileSystemDataset(parts, schema, table.format, table.filesystem)
        connection.register("t", table)
        return query.text

    return sql_operation(query, target, connection, statement)


def _opened(stored: Stored) -> tuple[str | list[str], Any]:
    """What to read, and the client for it if it is on S3."""
    if not stored.location.is_remote:
        return stored.sources, None
    client, path = stored.location.resolve()
    return path, client


def _taking(target: Target, group_rows: int) -> Operation:
    """By row group, since a dataset's `take` reads them all."""
    places = [divmod(number, group_rows) for number in q.Take.row_numbers(target.dataset.rows)]
    groups = sorted({group for group, _ in places})
    rows = [groups.index(group) * group_rows + row for group, row in places]

    def take() -> pa.Table:
        with pq.ParquetFile(target.path) as file:
            table = file.read_row_groups(groups)
        return pa.concat_tables(table.slice(row, 1) for row in rows)

    return Operation(take)


def mean(numbers: pa.ChunkedArray) -> pa.Scalar:
    return pc.mean(_unrounded(numbers))


def _mean_by(table: pa.Table) -> pa.Table:
    groups = pa.table({"group": table[0], "x": _unrounded(table[1])}).unify_dictionaries()
    return groups.group_by("group").aggregate([("x", "mean")])


def _unrounded(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """The mean of decimals would be rounded to their scale."""
    return numbers.cast(pa.float64()) if pa.types.is_decimal(numbers.type) else numbers


def _scanner(query: q.Scan, target: Target) -> Callable[[], pa.Table]:
    stored, schema, inputs = target.stored, target.dataset.schema, query.inputs
    columns, filters = list(query.columns), list(query.where) or None
    sources, files = _opened(stored)
    if stored.format == "parquet":
        hive = "hive" if stored.partitioning else None
        return lambda: pq.read_table(
            sources, columns=columns, filters=filters, partitioning=hive, filesystem=files
        )
    json_options = pyarrow.json.ParseOptions(
        pa.schema(map(schema.field, inputs)), unexpected_field_behavior="ignore"
    )
    readers: dict[str, Callable[[Any], pa.Table]] = {
        "csv": csv_reader(target.dataset, inputs),
        "jsonl": partial(pyarrow.json.read_json, parse_options=json_options),
        "orc": partial(pyarrow.orc.read_table, columns=inputs),
        "feather": partial(pyarrow.feather.read_table, columns=inputs, memory_map=False),
    }
    reader = readers[stored.format]

    def read_from_s3() -> pa.Table:
        return reader(files.open_input_stream(sources, buffer_size=REQUEST_BYTES))

    read: Callable[[], pa.Table] = read_from_s3 if files else partial(reader, stored.path)
    if filters:
        return lambda: read().filter(pq.filters_to_expression(filters)).select(columns)
    return lambda: read().select(columns)
