"""Queries: small values that say what to compute, in terms of roles."""

from dataclasses import dataclass
from typing import Self

from ..data.dataset import Dataset
from .filters import Filter

LOOKUP_ROWS = 128


class Query:
    def bind(self, dataset: Dataset) -> Self:
        """The same query, with this dataset's column names and values."""
        return self


@dataclass(frozen=True)
class Scan(Query):
    """A query over some columns of the rows that pass a filter."""

    columns: tuple[str, ...]
    where: Filter

    def __init__(self, *columns: str, where: Filter = ()) -> None:
        object.__setattr__(self, "columns", columns)
        object.__setattr__(self, "where", where)

    def bind(self, dataset: Dataset) -> Self:
        columns = map(dataset.column, self.columns or dataset.schema.names)
        return type(self)(*columns, where=tuple(c.bind(dataset) for c in self.where))

    @property
    def inputs(self) -> list[str]:
        """The columns that must be read, the filter's included."""
        return list(dict.fromkeys([*self.columns, *(c.column for c in self.where)]))


class Read(Scan):
    """`Read(*columns)` brings the columns, or all of them, into memory."""


class Mean(Scan):
    """`Mean(column)` leaves nulls out."""


class MeanBy(Scan):
    """`MeanBy(group, column)`. Rows whose group is null form a group too."""


class MeanByMonth(Scan):
    """`MeanByMonth(time, column)`."""


@dataclass(frozen=True)
class CountRows(Query):
    """Opens a file: only its footer needs reading."""


@dataclass(frozen=True)
class Write(Query):
    """Stores the table, from the engine's own form of it in memory."""


@dataclass(frozen=True)
class Lookup(Query):
    """One row by its number. Each call asks for the next of `row_numbers`."""

    @staticmethod
    def row_numbers(rows: int) -> list[int]:
        return [n * 2_654_435_761 % rows for n in range(1, LOOKUP_ROWS + 1)]


@dataclass(frozen=True)
class Insert(Query):
    """Adds a copy of the first row, and returns once that is safely on the disk."""
