"""What an adapter is given, and what it returns."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..errors import Unsupported
from ..layouts.layout import Layout, Stored
from ..layouts.parquet import Parquet
from ..layouts.text import csv_reader
from ..libraries import display
from ..storage.files import remove
from .queries import Lookup, Query

type Answer = pa.Table | float | tuple[int, float | None] | None
type Evidence = tuple[dict[str, int], int | None]  # details, and the bytes that a call reads


@dataclass(frozen=True)
class Target:
    dataset: Dataset
    stored: Stored  # for a query that writes, at a place of its own
    threads: int
    layout: Layout | None = None  # for a query that writes
    closing: ExitStack = field(default_factory=ExitStack)  # when the session ends

    @property
    def path(self) -> Path:
        return self.stored.path


@dataclass(frozen=True)
class Operation:
    """Only `call` is timed."""

    call: Callable[[], Any]
    answer: Callable[[Any], Answer] = lambda result: result  # from what `call` returned
    reset: Callable[[], object] | None = None  # before each call
    # Where this process's counters don't tell what a call does. It checks that, too.
    evidence: Callable[[], Evidence] | None = None
    elsewhere: bool = False  # whether processes that aren't ours may do the work
    compiles: bool = False  # whether calls get faster for a while, as on the JVM


def cannot(query: Query, target: Target) -> Unsupported:
    return Unsupported(
        f"The engine has no {type(query).__name__} query on {display(target.stored.format)}"
    )


def writing(target: Target, write: Callable[[], object]) -> Operation:
    """The answer to a write is what pyarrow reads back."""

    def read_back(_: object) -> pa.Table:
        if isinstance(target.layout, Parquet):
            target.layout.require(target.stored.location)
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
