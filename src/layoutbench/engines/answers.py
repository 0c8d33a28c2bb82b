"""Checking an answer against a reference that no adapter had a hand in.

Answers are compared as summaries: a row count and a digest for rows, a number for each mean.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..data.dataset import Dataset
from ..data.digest import digest
from ..data.kinds import is_text, value_type
from ..errors import WrongAnswer
from ..layouts.databases import ROW_NUMBER, numbered
from ..naming import short_hash
from ..versions import library_version
from .operation import Answer
from .queries import (
    AddColumn,
    Append,
    Compact,
    Count,
    CountRows,
    Delete,
    Epoch,
    Insert,
    Lookup,
    Mean,
    MeanBy,
    MeanByMonth,
    Query,
    Read,
    Scan,
    Write,
)

Summary = dict[str, Any]
# Engines add floats in different orders. That moves a mean of a billion rows by far less.
TOLERANCE = 1e-9
SINGLE_TOLERANCE = 1e-4  # for 32-bit floats, which some engines also add in 32 bits
# Raise it when a change here or to `digest` would give other summaries.
ANSWERS_VERSION = 1


@dataclass(frozen=True)
class Reference:
    query: Query
    dataset: Dataset
    in_database: bool = False  # where rows carry their numbers

    @property
    def name(self) -> str:
        # Digests are DuckDB's hashes, which may change with its version.
        return f"answer-{short_hash(ANSWERS_VERSION, self.query, self.in_database, library_version('duckdb'))}"

    def summary(self) -> Summary:
        return self.dataset.remember(self.name, self._compute)

    def check(self, answer: Answer) -> None:
        expected = self.summary()
        try:
            found = self._summarise(answer)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise WrongAnswer("The answer's columns or types differ from the reference") from error
        if found.keys() != expected.keys():
            raise WrongAnswer("The answer's groups differ from the reference")
        if found.get("rows") != expected.get("rows"):
            raise WrongAnswer(f"The answer has {found['rows']} rows, not {expected['rows']}")
        columns = self.query.columns if isinstance(self.query, Scan) else ()
        single = columns and self.dataset.schema.field(columns[-1]).type == pa.float32()
        tolerance = SINGLE_TOLERANCE if single else TOLERANCE
        if not all(_same(found[key], value, tolerance) for key, value in expected.items()):
            raise WrongAnswer("The answer's values differ from the reference")

    def _compute(self) -> Summary:
        dataset = self.dataset
        match query := self.query:
            case Mean():
                return {"mean": _mean_of_last(_matching(query, dataset))}
            case Epoch():
                return {"rows": dataset.rows, "mean": _mean_of_last(_matching(query, dataset))}
            case MeanBy():
                return _means(_matching(query, dataset))
            case MeanByMonth():
                return _means(
                    table.set_column(0, "", pc.floor_temporal(_in_utc(table[0]), unit="month"))
                    for table in _matching(query, dataset)
                )
            case Read():
                return digest(_matching(query, dataset))
            case Write() | Compact():
                return digest(self._stored_rows())
            case Delete():
                gone = pc.field(ROW_NUMBER) == Delete.row_number(dataset.rows)
                kept = (batch.filter(~gone) for batch in numbered(dataset))
                return digest(kept if self.in_database else (b.remove_column(0) for b in kept))
            case AddColumn():
                return digest(AddColumn.applied_to(pa.table(b)) for b in self._stored_rows())
            case Append():
                return digest(itertools.chain(dataset.batches(), [Append.rows(dataset)]))
            case Lookup():
                return digest(_looked_up(dataset))
            case Insert():  # answered by every row after the old last one, with its number
                first = next(numbered(dataset)).slice(0, 1)
                return digest([first.set_column(0, ROW_NUMBER, pa.array([dataset.rows]))])
            case CountRows():
                return {"rows": sum(map(len, dataset.batches(dataset.schema.names[:1])))}
            case Count(distinct=str(column)):
                values = [
                    batch[0].cast(value_type(batch[0].type)).unique()
                    for batch in dataset.batches([column])
                ]
                return {"rows": pc.count_distinct(pa.chunked_array(values)).as_py()}
            case Count():
                return {
                    "rows": sum(
                        map(len, _matching(Read(*query.inputs, where=query.where), dataset))
                    )
                }
        raise NotImplementedError(query)

    def _stored_rows(self) -> Iterable[pa.RecordBatch]:
        return numbered(self.dataset) if self.in_database else self.dataset.batches()

    def _summarise(self, answer: Answer) -> Summary:
        schema = self.dataset.schema
        match query := self.query:
            case Mean():
                return {"mean": float(answer) if isinstance(answer, Real) else answer}
            case CountRows() | Count():
                return {"rows": answer}
            case Epoch():
                return dict(zip(("rows", "mean"), answer, strict=True))  # type: ignore[arg-type]
            case MeanBy((group, _)) | MeanByMonth((group, _)):
                groups = schema.field(group).type
                if isinstance(query, MeanByMonth):
                    groups = pa.timestamp("us")
                table = _conform(answer, pa.schema([("group", groups), ("mean", pa.float64())]))
                means = dict(zip(_labels(table[0]), table[1].to_pylist(), strict=True))
                if len(means) != len(table):
                    raise WrongAnswer("The answer holds a group twice")
                return means
            case Read():
                schema = pa.schema(map(schema.field, query.columns))
            case _ if self.in_database or isinstance(query, Insert):
                schema = numbered(self.dataset).schema
        if isinstance(query, AddColumn):
            schema = schema.append(query.field)
        return digest([_conform(answer, schema)])


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns go by position, and may have any type that converts without loss."""
    if len(table.columns) != len(schema):
        raise WrongAnswer("The answer's columns differ from the reference")
    return pa.table(list(map(_cast, table.columns, schema.types)), schema.names)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_null(kind) and column.null_count == len(column):
        return pa.nulls(len(column))
    column = column.cast(value_type(column.type))
    if pa.types.is_timestamp(kind) and kind.tz and is_text(column.type):  # SQLite's, in UTC
        column = column.cast(pa.timestamp(kind.unit))
    return column.cast(
        pa.large_string()
        if pa.types.is_dictionary(kind) and is_text(kind.value_type)
        else value_type(kind)
    )


def _in_utc(times: pa.ChunkedArray) -> pa.ChunkedArray:
    return times.cast(pa.timestamp("us"), safe=False)


def _matching(query: Scan, dataset: Dataset) -> Iterator[pa.Table]:
    """Every row is read and tested, so that no statistics can mislead."""
    tests = [condition.test(pc.field(condition.column)) for condition in query.where]
    for batch in dataset.batches(query.inputs):
        table = reduce(pa.Table.filter, tests, pa.table(batch))
        yield table.select(query.columns)


def _looked_up(dataset: Dataset) -> Iterator[pa.RecordBatch]:
    numbers = Lookup.row_numbers(dataset.rows)
    for batch in numbered(dataset):
        first = batch[0][0].as_py()
        places = [number - first for number in numbers if 0 <= number - first < len(batch)]
        yield batch.take(pa.array(places, pa.int64()))


def _mean_of_last(tables: Iterable[pa.Table]) -> float | None:
    one_group = (pa.table([pa.nulls(len(table)), table.columns[-1]], ["", ""]) for table in tables)
    return next(iter(_means(one_group).values()), None)


def _means(tables: Iterable[pa.Table]) -> Summary:
    """The mean of the second column for each value of the first."""
    sums: dict[str, list[float]] = defaultdict(list)
    counts: dict[str, int] = defaultdict(int)
    for table in tables:
        numbers = table[1].cast(pa.float64(), safe=False)  # integers could overflow
        groups = pa.table({"group": table[0], "x": numbers}).group_by("group")
        parts = groups.aggregate([("x", "sum"), ("x", "count")])
        for label, part in zip(_labels(parts["group"]), parts.to_pylist(), strict=True):
            sums[label].append(part["x_sum"] or 0)
            counts[label] += part["x_count"]
    return {label: math.fsum(sums[label]) / n if n else None for label, n in counts.items()}


def _labels(groups: pa.ChunkedArray) -> list[str]:
    return [repr(text) for text in groups.cast(pa.string()).to_pylist()]


def _same(found: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, float) and isinstance(found, float):
        both_nan = math.isnan(expected) and math.isnan(found)
        return both_nan or math.isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance**2)
    return found == expected
