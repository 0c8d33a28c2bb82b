"""Filters, whose values may be left for the dataset to choose."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from ..errors import Unsupported
from ..parquet.predicates import Filter, Predicate
from . import profile
from .dataset import Dataset

# Not the median, which lies on a boundary whenever the number of row groups is even.
MIDDLE = 0.45
LIKE_A_DAY = 0.01  # of the rows, where a column has no days to speak of


@dataclass(frozen=True)
class Pick:
    """A value that depends on the data."""

    what: Literal["quantile", "typical key", "start of a day", "end of a day"]
    share: float = MIDDLE

    def value(self, dataset: Dataset, column: str) -> Any:
        if self.what == "typical key":
            return profile.typical_key(dataset, column)
        start, is_end = profile.quantile(dataset, column, self.share), self.what == "end of a day"
        if self.what == "quantile":
            return start
        last = profile.quantile(dataset, column, self.share + LIKE_A_DAY)
        after = [value for value in profile.quantiles(dataset, column) if value > last]
        if profile.has_days(dataset, column) or (isinstance(start, date) and not after):
            midnight = profile.start_of_day(start)
            return midnight + profile.DAY if is_end else midnight
        if not after:
            raise Unsupported(f"The column {column} has too few values for a narrow range")
        return after[0] if is_end else start


def bind_filter(where: Filter, dataset: Dataset) -> Filter:
    """With this dataset's column names and values."""

    def bound(role: str, operator: str, value: Any) -> Predicate:
        column, source = dataset.column(role), dataset.filters_from or dataset
        picked = value.value(source, column) if isinstance(value, Pick) else value
        return Predicate(column, operator, picked)

    return tuple(bound(*predicate) for predicate in where)


def one_day(column: str) -> Filter:
    start, end = Pick("start of a day"), Pick("end of a day")
    return Predicate(column, ">=", start), Predicate(column, "<", end)


def one_value(column: str) -> Filter:
    return (Predicate(column, "=", Pick("typical key")),)


def one_row(column: str) -> Filter:
    """For a column whose values are all different."""
    return (Predicate(column, "=", Pick("quantile")),)


def share_of(column: str, share: float) -> Filter:
    """A range that holds this share of the rows."""
    first, last = (Pick("quantile", MIDDLE * (1 - share) + end) for end in (0, share))
    return Predicate(column, ">=", first), Predicate(column, "<=", last)
