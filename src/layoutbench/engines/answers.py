"""Reference answers, in which no adapter had a hand. Only users' SQL needs an engine for its own."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.dataset import Dataset
from ..data.digest import digest
from ..data.kinds import is_text, value_type
from ..errors import Unsupported, WrongAnswer
from ..layouts.databases import ROW_NUMBER, numbered
from ..layouts.layout import Stored
from ..libraries import display, library_version
from ..naming import short_hash
from ..storage.location import Location
from . import open_session
from . import queries as q
from .operation import Answer, Target
from .summaries import SINGLE_TOLERANCE, TOLERANCE, Summary, approximately, one_float, require_same

# Raise it when a change here, to `summaries` or to `digest` would give other summaries.
ANSWERS_VERSION = 4
QUOTED_LENGTH = 300  # of what an engine said
LISTED_COLUMNS = 40
VARYING = "It samples, is random, depends on the rows' order, or filters a column that holds NaN"


@dataclass(frozen=True)
class Reference:
    query: q.Query
    dataset: Dataset
    in_database: bool = False  # where rows carry their numbers
    engine: str | None = None
    threads: int = 1
    steady: bool = False  # whether SQL like it is known to give the same answer each time

    @property
    def name(self) -> str:
        own = self.engine if isinstance(self.query, q.Sql) else self.in_database
        # Digests are DuckDB's hashes, which may change with its version.
        return f"answer-{short_hash(ANSWERS_VERSION, self.query, own, library_version('duckdb'))}"

    def summary(self) -> Summary:
        return self.dataset.remember(self.name, self._compute)

    def check(self, answer: Answer) -> None:
        expected = self.summary()
        try:
            require_same(self._summarise(answer), expected, self._tolerance)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise WrongAnswer("The answer's columns or types differ from the reference") from error

    @property
    def _tolerance(self) -> float:
        schema = self.dataset.schema
        averaged = self.query.columns[-1:] if isinstance(self.query, q.Scan) else schema.names
        single = any(schema.field(name).type == pa.float32() for name in averaged)
        return SINGLE_TOLERANCE if single else TOLERANCE

    def _by_engine(self, query: q.Sql) -> Summary:
        """Dialects differ, so the engine answers for itself, on the prepared table and without
        statistics. If it can't, or answers otherwise with them, it sits the query out."""
        assert self.engine
        prepared, label = Stored("parquet", Location.of(self.dataset.path)), display(self.engine)

        def answer(statistics: bool) -> Summary:
            asked = replace(query, statistics=statistics)
            target = Target(self.dataset, prepared, self.threads)
            with open_session(str(self.engine), asked, target) as operation:
                return self._summarise(operation.answer(operation.call()))

        try:
            reference = answer(False)
            if not self.steady:
                require_same(answer(True), reference, self._tolerance)
        except WrongAnswer:
            raise Unsupported(f"{label}’s answer to the query varies", VARYING) from None
        except KeyboardInterrupt, MemoryError, Unsupported:
            raise
        except BaseException as error:  # a Polars panic is no Exception
            first_line = (str(error).strip() or type(error).__name__).splitlines()[0]
            said = first_line[:QUOTED_LENGTH].rstrip(".!")
            if "Referenced column" in said:
                said += f". The table has: {', '.join(self.dataset.schema.names[:LISTED_COLUMNS])}"
            raise Unsupported(f"{label} can't run the query", said) from error
        return reference

    def _compute(self) -> Summary:
        dataset = self.dataset
        match query := self.query:
            case q.Sql():
                return self._by_engine(query)
            case q.Mean():
                return self._summarise(_mean_of_last(_matching(query, dataset)))
            case q.Epoch():
                return self._summarise((dataset.rows, _mean_of_last(_matching(query, dataset))))
            case q.MeanBy():
                return self._summarise(_means(_matching(query, dataset)))
            case q.MeanByMonth():
                return self._summarise(_means(map(_by_month, _matching(query, dataset))))
            case q.Read():
                return digest(_matching(query, dataset))
            case q.Write() | q.Compact():
                return digest(self._stored_rows())
            case q.Delete():
                gone = pc.field(ROW_NUMBER) == q.Delete.row_number(dataset.rows)
                kept = (batch.filter(~gone) for batch in numbered(dataset))
                return digest(kept if self.in_database else (b.remove_column(0) for b in kept))
            case q.AddColumn():
                return digest(q.AddColumn.applied_to(pa.table(b)) for b in self._stored_rows())
            case q.Append():
                return digest(itertools.chain(dataset.batches(), [q.Append.rows(dataset)]))
            case q.Lookup():
                numbers = sorted(q.Lookup.row_numbers(dataset.rows))
                rows = dataset.take(np.array(numbers))
                return digest([rows.add_column(0, ROW_NUMBER, [numbers])])
            case q.Take():
                return digest([dataset.take(np.array(q.Take.row_numbers(dataset.rows)))])
            case q.Insert():  # answered by every row after the old last one, with its number
                first = next(numbered(dataset)).slice(0, 1)
                return digest([first.set_column(0, ROW_NUMBER, pa.array([dataset.rows]))])
            case q.CountRows():
                return {"rows": sum(map(len, dataset.batches(dataset.schema.names[:1])))}
            case q.Count(distinct=str(column)):
                values = [_cast(b[0], b[0].type).unique() for b in dataset.batches([column])]
                return {"rows": pc.count_distinct(pa.chunked_array(values)).as_py()}
            case q.Count():
                matching = _matching(q.Read(*query.inputs, where=query.where), dataset)
                return {"rows": sum(map(len, matching))}
        raise NotImplementedError(query)

    def _stored_rows(self) -> Iterable[pa.RecordBatch]:
        return numbered(self.dataset) if self.in_database else self.dataset.batches()

    def _summarise(self, answer: Answer) -> Summary:
        schema = self.dataset.schema
        match query := self.query:
            case q.CountRows() | q.Count():
                return {"rows": answer}
            case q.Sql():
                return approximately(_settled(answer, query, schema))
            case q.Mean() | q.Epoch():
                return one_float(*answer) if isinstance(answer, tuple) else one_float(1, answer)
            case q.MeanBy((group, _)) | q.MeanByMonth((group, _)):
                kind = (
                    schema.field(group).type if isinstance(query, q.MeanBy) else pa.timestamp("us")
                )
                return approximately(_conform(answer, pa.schema({"group": kind, "x": "double"})))
            case q.Read():
                schema = pa.schema(map(schema.field, query.columns))
            case _ if self.in_database or isinstance(query, q.Insert):
                schema = numbered(self.dataset).schema
        if isinstance(query, q.AddColumn):
            schema = schema.append(query.field)
        return digest([_conform(answer, schema)])


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns go by position, and may have any type that converts without loss."""
    if len(table.columns) != len(schema):
        raise WrongAnswer("The answer's columns differ from the reference")
    return pa.table(list(map(_cast, table.columns, schema.types, strict=True)), schema.names)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_null(kind) and column.null_count == len(column):
        return pa.nulls(len(column))
    column = column.cast(value_type(column.type))
    if pa.types.is_timestamp(kind) and kind.tz and is_text(column.type):  # SQLite's, in UTC
        column = column.cast(pa.timestamp(kind.unit))
    if pa.types.is_dictionary(kind) and is_text(kind.value_type):
        return column.cast(pa.large_string())
    return column.cast(value_type(kind))


def _in_microseconds(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """In UTC."""
    return times.cast(pa.timestamp("us"), safe=False)


def _by_month(table: pa.Table) -> pa.Table:
    return table.set_column(0, "", pc.floor_temporal(_in_microseconds(table[0]), unit="month"))


def _matching(query: q.Scan, dataset: Dataset) -> Iterator[pa.Table]:
    """Every row is read and tested, so that no statistics can mislead."""
    tests = [condition.test(pc.field(condition.column)) for condition in query.where]
    for batch in dataset.batches(query.inputs):
        table = reduce(pa.Table.filter, tests, pa.table(batch))
        yield table.select(query.columns)


def _settled(answer: pa.Table, query: q.Sql, schema: pa.Schema) -> pa.Table:
    """Its times in one unit, since engines go by the file's. The table's own columns come last and
    in its order, since a folder's readers move a partition's key to the end."""
    places = {name: place for place, name in enumerate(schema.names)}
    names = answer.schema.names
    columns = {}
    for index in sorted(range(len(names)), key=lambda index: places.get(names[index], -1)):
        position, column = f"#{index + 1}", answer.column(index)
        if query.settled is None or {position, names[index].lower()} & set(query.settled):
            is_time = pa.types.is_timestamp(column.type)
            columns[position] = _in_microseconds(column) if is_time else column
    return pa.table(columns or {"#0": pa.nulls(len(answer))})


def _mean_of_last(tables: Iterable[pa.Table]) -> float | None:
    one_group = (pa.table([pa.nulls(len(table)), table.columns[-1]], ["", ""]) for table in tables)
    return next(iter(_means(one_group)[1].to_pylist()), None)


def _means(tables: Iterable[pa.Table]) -> pa.Table:
    """The mean of the second column for each value of the first."""

    def partial_sums(table: pa.Table) -> pa.Table:
        numbers = table[1].cast(pa.float64(), safe=False)  # integers could overflow
        groups = pa.table({"group": _cast(table[0], table[0].type), "x": numbers}).group_by("group")
        return groups.aggregate([("x", "sum"), ("x", "count")])

    parts = pa.concat_tables(map(partial_sums, tables)).group_by("group")
    sums = parts.aggregate([("x_sum", "sum"), ("x_count", "sum")])
    counts = sums["x_count_sum"].cast(pa.float64())
    return pa.table({"group": sums["group"], "mean": pc.divide(sums["x_sum_sum"], counts)})
