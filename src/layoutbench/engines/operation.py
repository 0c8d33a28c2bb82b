"""What an adapter is given, and what it returns."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.filters import Filter
from ..errors import Unsupported
from ..files import remove
from ..layouts.folders import ByMonth
from ..layouts.layout import Layout
from ..layouts.parquet import Parquet
from ..layouts.text import csv_reader
from .queries import Lookup, Query, Scan

Answer: TypeAlias = pa.Table | float | tuple[int, float | None] | None


@dataclass(frozen=True)
class Target:
    dataset: Dataset
    layout: Layout
    path: Path  # the stored file; for a query that writes, a path of its own
    threads: int
    scratch: Path  # an empty folder
    closing: ExitStack  # for connections: Windows can't delete a file that is open

    def where(self, query: Scan) -> Filter:
        """The query's filter, and what it implies for the layout's folders."""
        if isinstance(self.layout, ByMonth):
            return query.where + self.layout.folders_for(query.where, self.dataset)
        return query.where


@dataclass(frozen=True)
class Operation:
    """Only `call` is timed."""

    call: Callable[[], Any]
    answer: Callable[[Any], Answer] = lambda result: result  # from what `call` returned
    reset: Callable[[], object] | None = None  # before each call
    # Where other processes do the work: checks that they did it as asked, and gives their counters.
    elsewhere: Callable[[], dict[str, Any]] | None = None


Adapter = Callable[[Query, Target], Operation]


def cannot(engine: str, query: Query, target: Target) -> Unsupported:
    kind = type(target.layout).__name__
    if isinstance(query, Scan):
        return Unsupported(f"{engine} has no reader of its own for {kind}")
    return Unsupported(f"{engine} has no {type(query).__name__} query on {kind}")


def writing(target: Target, write: Callable[[], object]) -> Operation:
    """The answer to a write is what pyarrow reads back."""

    def read_back(_: object) -> pa.Table:
        if isinstance(target.layout, Parquet):
            target.layout.require(target.path)
            return pq.ParquetFile(target.path).read()
        return csv_reader(target.dataset)(target.path)

    # Overwriting would time the release of the old file too.
    return Operation(write, read_back, reset=lambda: remove(target.path))


def looking_up(target: Target, execute: Callable[..., Any], statement: Any) -> Operation:
    """`execute` is a DB-API connection's. The answer is every row of one turn of the numbers."""
    numbers = [(number,) for number in Lookup.row_numbers(target.dataset.rows)]
    next_number = itertools.cycle(numbers).__next__

    def call() -> Any:
        return execute(statement, next_number()).fetchone()

    return Operation(call, lambda first: rows_table([first, *(call() for _ in numbers[1:])]))


def rows_table(rows: list[tuple[Any, ...]]) -> pa.Table:
    return pa.table({str(n): column for n, column in enumerate(zip(*rows, strict=True))})
