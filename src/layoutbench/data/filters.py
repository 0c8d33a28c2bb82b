"""Filters, whose values may be left for the dataset to choose."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from typing import Any

from ..errors import Unsupported
from ..parquet.predicates import Filter, Predicate
from . import profile
from .dataset import Dataset

# Not the median, which lies on a boundary whenever the number of row groups is even.
MIDDLE = 0.45


class Pick(ABC):
    """A value that depends on the data."""

    @abstractmethod
    def value(self, dataset: Dataset, column: str) -> Any: ...


@dataclass(frozen=True)
class MiddleDay(Pick):
    """Its start or its end. Where a column has no days to speak of, a hundredth of it serves."""

    end: bool = False

    def value(self, dataset: Dataset, column: str) -> Any:
        start = profile.quantile(dataset, column, MIDDLE)
        last = profile.quantile(dataset, column, MIDDLE + 0.01)
        after = [value for value in profile.quantiles(dataset, column) if value > last]
        if profile.has_days(dataset, column) or (isinstance(start, date) and not after):
            return profile.start_of_day(start) + profile.DAY * self.end
        if not after:
            raise Unsupported(f"The column {column} has too few values for a narrow range")
        return after[0] if self.end else start


@dataclass(frozen=True)
class Quantile(Pick):
    share: float

    def value(self, dataset: Dataset, column: str) -> Any:
        return profile.quantile(dataset, column, self.share)


@dataclass(frozen=True)
class TypicalKey(Pick):
    def value(self, dataset: Dataset, column: str) -> Any:
        return profile.typical_key(dataset, column)


def bind_filter(where: Filter, dataset: Dataset) -> Filter:
    """With this dataset's column names and values."""

    def bound(role: str, operator: str, value: Any) -> Predicate:
        column, source = dataset.column(role), dataset.filters_from or dataset
        picked = value.value(source, column) if isinstance(value, Pick) else value
        return Predicate(column, operator, picked)

    return tuple(bound(*predicate) for predicate in where)


def one_day(column: str) -> Filter:
    return Predicate(column, ">=", MiddleDay()), Predicate(column, "<", MiddleDay(end=True))


def one_value(column: str) -> Filter:
    return (Predicate(column, "=", TypicalKey()),)


def one_row(column: str) -> Filter:
    """For a column whose values are all different."""
    return (Predicate(column, "=", Quantile(MIDDLE)),)


def share_of(column: str, share: float) -> Filter:
    """A range that holds this share of the rows."""
    start = MIDDLE * (1 - share)
    return Predicate(column, ">=", Quantile(start)), Predicate(
        column, "<=", Quantile(start + share)
    )
