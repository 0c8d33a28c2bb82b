"""Filters, whose values may be left for the dataset to choose."""

import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from ..errors import Unsupported
from . import profile
from .dataset import Dataset

OPERATORS = {"=": operator.eq, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# Not the median, which lies on a boundary whenever the number of row groups is even.
MIDDLE = 0.45


class Pick(ABC):
    """A value that depends on the data."""

    @abstractmethod
    def value(self, dataset: Dataset, column: str) -> Any: ...


@dataclass(frozen=True)
class MiddleDay(Pick):
    days_later: int = 0

    def value(self, dataset: Dataset, column: str) -> Any:
        day = profile.day_at(dataset, column, MIDDLE)
        return day and day + timedelta(self.days_later)


@dataclass(frozen=True)
class Quantile(Pick):
    share: float

    def value(self, dataset: Dataset, column: str) -> Any:
        return profile.quantile(dataset, column, self.share)


@dataclass(frozen=True)
class TypicalKey(Pick):
    def value(self, dataset: Dataset, column: str) -> Any:
        return profile.typical_key(dataset, column)


class Condition(NamedTuple):
    """In the shape that pyarrow and pandas take as a filter. A null satisfies none."""

    column: str
    operator: Literal["=", ">=", "<", "<="]
    value: Any

    def bind(self, dataset: Dataset) -> "Condition":
        column = dataset.column(self.column)
        value = (
            self.value.value(dataset.filters_from or dataset, column)
            if isinstance(self.value, Pick)
            else self.value
        )
        if value is None:
            raise Unsupported(f"The column {column} holds no value to filter on")
        return Condition(column, self.operator, value)

    def test(self, column: Any) -> Any:
        """Apply the condition to an engine's expression or series for the column."""
        return OPERATORS[self.operator](column, self.value)

    def allows(self, least: Any, greatest: Any) -> bool:
        """Whether values in this range could satisfy it."""
        if self.operator == "=":
            return least <= self.value <= greatest
        return self.test(least) or self.test(greatest)


Filter = tuple[Condition, ...]  # all must hold


def one_day(column: str) -> Filter:
    return Condition(column, ">=", MiddleDay()), Condition(column, "<", MiddleDay(days_later=1))


def one_value(column: str) -> Filter:
    return (Condition(column, "=", TypicalKey()),)


def one_row(column: str) -> Filter:
    """For a column whose values are all different."""
    return (Condition(column, "=", Quantile(MIDDLE)),)


def share_of(column: str, share: float) -> Filter:
    """A range that holds this share of the rows."""
    start = MIDDLE * (1 - share)
    return Condition(column, ">=", Quantile(start)), Condition(
        column, "<=", Quantile(start + share)
    )
