"""Queries: small values that say what to compute, in terms of roles."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import pyarrow as pa

from ..data.dataset import Dataset
from ..data.filters import bind_filter
from ..data.variants import SCATTERING
from ..errors import Unsupported
from ..parquet.predicates import Filter

LOOKUP_ROWS = 128
TAKEN_ROWS = 10
APPENDED_ROWS = 1_000


@dataclass(frozen=True)
class Query:
    def bind(self, dataset: Dataset) -> Query:
        """The same query, with this dataset's column names and values."""
        return self


@dataclass(frozen=True)
class FirstColumns:
    """Stands for that many columns, from the left."""

    count: int

    def names(self, dataset: Dataset) -> list[str]:
        if self.count > len(dataset.schema):
            raise Unsupported(f"The table has fewer than {self.count} columns")
        return dataset.schema.names[: self.count]


@dataclass(frozen=True)
class Scan(Query):
    """A query over some columns of the rows that pass a filter."""

    columns: tuple[str, ...]
    where: Filter

    def __init__(self, *columns: str | FirstColumns, where: Filter = ()) -> None:
        object.__setattr__(self, "columns", columns)
        object.__setattr__(self, "where", where)

    def bind(self, dataset: Dataset) -> Self:
        columns = [
            name
            for column in self.columns or dataset.schema.names
            for name in (
                [dataset.column(column)] if isinstance(column, str) else column.names(dataset)
            )
        ]
        return type(self)(*columns, where=bind_filter(self.where, dataset))

    @property
    def inputs(self) -> list[str]:
        """The columns that must be read, the filter's included."""
        return list(dict.fromkeys([*self.columns, *(c.column for c in self.where)]))


class Read(Scan):
    """`Read(*columns)` brings the columns, or all of them, into memory."""


class ReadGuessing(Read):
    """Reads CSV without being told its types."""


class Epoch(Scan):
    """`Epoch(*columns)` goes through the rows in shuffled batches, and averages the last column."""


class Mean(Scan):
    """`Mean(column)` leaves nulls out."""


class MeanBy(Scan):
    """`MeanBy(group, column)`. Rows whose group is null form a group too."""


class MeanByMonth(Scan):
    """`MeanByMonth(time, column)`. Where times have a zone, the months are UTC's."""

    def bind(self, dataset: Dataset) -> Self:
        dataset.time_column()
        return super().bind(dataset)


@dataclass(frozen=True)
class Sql(Query):
    """A user's query on the table `t`, as a `Statement` binds it."""

    text: str  # with its values worked out, for an engine that has little arithmetic
    masked: str  # without its values, to be published
    around_table: tuple[str, ...]  # the text, cut where `t` stands
    # With a LIMIT, any of several tied rows is right, so only these columns of the answer are
    # settled: by name, or by position as in #1. None if all are.
    settled: tuple[str, ...] | None
    filtered: tuple[str, ...]  # the columns that it compares with values
    asked: float  # when: its answer may depend on that, so an earlier reference won't do
    statistics: bool = True  # whether the engine may skip rows by them
    others: tuple[tuple[str, ...], ...] = ()  # the tables that it may join: names and paths


class CountRows(Query):
    """Opens a file: only its footer needs reading."""


@dataclass(frozen=True)
class Count(Query):
    """On a cluster: the distinct values of a column, less nulls, or the rows that pass a filter."""

    distinct: str | None = None
    where: Filter = ()
    # What is left out as the files are read: nothing, other columns, other rows, both, or
    # whatever the engine's optimiser decides.
    reads: Literal["everything", "columns", "pushdown", "both", "automatic"] = "everything"
    workers: int | None = None  # by default all

    def bind(self, dataset: Dataset) -> Self:
        where = bind_filter(self.where, dataset)
        return replace(self, distinct=self.distinct and dataset.column(self.distinct), where=where)

    @property
    def inputs(self) -> list[str]:
        return [self.distinct or self.where[0].column]

    @property
    def skips_columns(self) -> bool:
        return self.reads not in ("everything", "pushdown")

    @property
    def skips_rows(self) -> bool:
        return self.reads not in ("everything", "columns")


class Write(Query):
    """Stores the table, from the engine's own form of it in memory."""


class Lookup(Query):
    """One row by its number. Each call asks for the next of `row_numbers`."""

    @staticmethod
    def row_numbers(rows: int) -> list[int]:
        return [n * SCATTERING % rows for n in range(1, LOOKUP_ROWS + 1)]


class Take(Query):
    """A few scattered rows, whole, by their places in a file that keeps the table's order."""

    @staticmethod
    def row_numbers(rows: int) -> list[int]:
        return sorted(set(Lookup.row_numbers(rows)[:TAKEN_ROWS]))


class Compact(Query):
    """Rewrites a folder of Parquet files as one file."""


class Edit(Query):
    """Changes the stored table, so a case works on a copy of it."""


class Insert(Edit):
    """Adds a copy of the first row, and returns once that is safely on the disk."""


class Delete(Edit):
    """Removes the middle row, as durably."""

    @staticmethod
    def row_number(rows: int) -> int:
        return rows // 2


class AddColumn(Edit):
    """Adds a column of zeros, as durably."""

    field: ClassVar[pa.Field] = pa.field("layoutbench_added", pa.int64())

    @classmethod
    def applied_to(cls, table: pa.Table) -> pa.Table:
        return table.append_column(cls.field, pa.repeat(pa.scalar(0, cls.field.type), len(table)))


class Append(Edit):
    """Adds a copy of the first rows to a folder, as a new file. Nothing is flushed."""

    @staticmethod
    def rows(dataset: Dataset) -> pa.Table:
        return pa.table(next(dataset.batches()).slice(0, APPENDED_ROWS))
