"""What a stored file tells without any engine. These values are exact."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.profile import rank
from ..engines.filters import Filter
from ..engines.queries import Query
from ..files import size_of
from ..layouts.parquet import footer_bytes, group_ranges


class Fact(Query, ABC):
    unit: ClassVar[str] = "bytes"

    @abstractmethod
    def value(self, path: Path) -> int: ...

    def details(self, path: Path, dataset: Dataset) -> dict[str, Any]:
        """More for the report to show. It is published, so it holds none of the table's values."""
        return {}


@dataclass(frozen=True)
class FileBytes(Fact):
    def value(self, path: Path) -> int:
        return size_of(path)


@dataclass(frozen=True)
class FooterBytes(Fact):
    def value(self, path: Path) -> int:
        return footer_bytes(path)


@dataclass(frozen=True)
class GroupsToRead(Fact):
    """The row groups that minimum and maximum values can't rule out, for a filter on one column."""

    where: Filter = ()

    unit: ClassVar[str] = "row groups"

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, where=tuple(condition.bind(dataset) for condition in self.where))

    def value(self, path: Path) -> int:
        return sum(self._kept(path)) if self.where else pq.read_metadata(path).num_row_groups

    def details(self, path: Path, dataset: Dataset) -> dict[str, Any]:
        if not self.where or not isinstance(self.where[0].value, datetime):
            return {}
        column = self.where[0].column
        ranges = [r or (datetime.min, datetime.max) for r in group_ranges(path, column)]
        return {
            "asked": rank(dataset, column, [condition.value for condition in self.where]),
            "least": rank(dataset, column, [least for least, _ in ranges]),
            "greatest": rank(dataset, column, [greatest for _, greatest in ranges]),
            "kept": self._kept(path),
        }

    def _kept(self, path: Path) -> list[bool]:
        ranges = group_ranges(path, self.where[0].column)
        return [r is None or all(condition.allows(*r) for condition in self.where) for r in ranges]
