"""A table as a folder of files, each in a layout of its own."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ..data.batches import Stream, regrouped
from ..data.dataset import Dataset
from ..data.profile import quantile
from ..errors import Unsupported
from ..parquet.predicates import Filter, Predicate
from ..storage.location import Location
from .layout import Layout, Stored
from .order import Order, SortedBy
from .parquet import Parquet
from .sorting import ordered, runs
from .text import Csv

LEAST_FILE_ROWS = 10  # or rounding would give far fewer files
MAX_YEARS = 200
MONTH = "layoutbench_month"
Part = tuple[str, Stream]  # a file's name without its suffix, and its rows, to be read at once


@dataclass(frozen=True)
class Split(Layout):
    part: Csv | Parquet = field(default=Parquet(), kw_only=True)

    @abstractmethod
    def parts(self, dataset: Dataset, scratch: Path) -> Iterator[Part]: ...

    @property
    def format(self) -> str:
        return self.part.format

    def at(self, location: Location) -> Stored:
        return Stored(self.format, location, is_folder=True)

    def write(self, dataset: Dataset, to: Location) -> None:
        for name, rows in self.parts(dataset, to.path.parent):
            self.part.bind(dataset).write(rows, to / f"{name}{self.part.suffix}")


@dataclass(frozen=True)
class Folder(Split):
    """Files of equal numbers of rows."""

    files: int
    order: Order = None

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, order=self.order and self.order.renamed(dataset.column))

    def parts(self, dataset: Dataset, scratch: Path) -> Iterator[Part]:
        if dataset.rows < LEAST_FILE_ROWS * self.files:
            raise Unsupported(f"The table is too short to split into {self.files} files")
        tables = regrouped(
            ordered(dataset, self.order, scratch), math.ceil(dataset.rows / self.files)
        )
        return ((f"{number:06}", Stream.of(table)) for number, table in enumerate(tables))


@dataclass(frozen=True)
class ByMonth(Split):
    """A file for each month, in folders named as Hive names them."""

    time: str = ""  # by default, the column in the time role

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, time=self.time or dataset.time_column())

    def at(self, location: Location) -> Stored:
        return replace(super().at(location), partitioning=(MONTH,))

    def implied(self, where: Filter) -> Filter:
        return tuple(
            Predicate(MONTH, ">=" if p.operator == ">=" else "<=", _month(p.value))
            for p in where
            if p.column == self.time and p.operator != "="
        )

    def parts(self, dataset: Dataset, scratch: Path) -> Iterator[Part]:
        first, last = (quantile(dataset, self.time, share) for share in (0.001, 0.999))
        if last.year - first.year > MAX_YEARS:
            raise Unsupported(f"The table spans over {MAX_YEARS} years, too many to split by month")

        def pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            months = pc.add(pc.multiply(pc.year(batch[self.time]), 12), pc.month(batch[self.time]))
            return runs(batch, [months])

        def name(piece: pa.RecordBatch) -> str:
            return f"{MONTH}={_month(piece[self.time][0].as_py())}/part"

        by_time = map(pieces, ordered(dataset, SortedBy(self.time), scratch))
        for found, batches in itertools.groupby(itertools.chain.from_iterable(by_time), name):
            yield found, Stream(dataset.schema, lambda _: batches)  # noqa: B023


def _month(time: object) -> str:
    return str(time)[:7]
