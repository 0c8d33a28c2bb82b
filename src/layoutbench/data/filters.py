"""Filters, whose values may be left for the dataset to choose."""

import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

from .. import sql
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
        return Condition(column, self.operator, value)

    @property
    def sql(self) -> str:
        return f"{sql.name(self.column)} {self.operator} {sql.literal(self.value)}"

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
    return Condition(column, ">=", MiddleDay()), Condition(column, "<", MiddleDay(end=True))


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
