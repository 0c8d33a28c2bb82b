"""One case, and the means to run it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..data.dataset import Dataset
from ..engines import load_engine
from ..engines.answers import Reference
from ..engines.operation import Operation, Target
from ..engines.queries import Insert, Query, Write
from ..files import sync
from ..layouts.layout import Database, Layout
from ..layouts.store import store
from ..measure import page_cache
from .facts import Fact


@dataclass(frozen=True)
class Head:
    """Only the dataset's first rows."""

    rows: int

    def of(self, dataset: Dataset) -> Dataset:
        return dataset.head(self.rows)


@dataclass(frozen=True)
class Conditions:
    one_thread: bool = False
    cold: bool = False  # the file leaves the page cache before each call


@dataclass(frozen=True)
class Case:
    query: Query
    layout: Layout
    engine: str | None = None  # a fact needs none
    table: Head | None = None
    conditions: Conditions = Conditions()

    def threads(self, available: int) -> int:
        return 1 if self.conditions.one_thread else available

    def on(self, dataset: Dataset) -> "BoundCase":
        table = self.table.of(dataset) if self.table else dataset
        return BoundCase(self, table, self.query.bind(table))


@dataclass(frozen=True)
class BoundCase:
    case: Case
    dataset: Dataset
    query: Query

    @property
    def reads_a_file(self) -> bool:
        return not isinstance(self.query, Write)

    @property
    def file(self) -> Path:
        return store(self.dataset, self.case.layout)

    def needs(self) -> dict[object, Callable[[], object]]:
        """Jobs that build what the case uses. Cases that share a thing have the same key for it."""
        table, layout = self.dataset.path, self.case.layout
        jobs: dict[object, Callable[[], object]] = {}
        if self.reads_a_file:
            jobs[table, layout] = lambda: self.file
        if not isinstance(self.query, Fact):
            jobs[table, self._reference.name] = self._reference.summary
        return jobs

    def open(self, threads: int, scratch: Path) -> Operation:
        assert self.case.engine
        threads = self.case.threads(threads)
        adapter = load_engine(self.case.engine, threads)
        path = self._path(scratch)
        operation = adapter(self.query, Target(self.dataset, self.case.layout, path, threads))
        if self.case.conditions.cold:
            return Operation(operation.call, operation.answer, lambda: page_cache.evict(path))
        return operation

    def check(self, operation: Operation, result: object) -> None:
        self._reference.check(operation.answer(result))

    @property
    def _reference(self) -> Reference:
        return Reference(self.query, self.dataset, isinstance(self.case.layout, Database))

    def _path(self, scratch: Path) -> Path:
        own = scratch / f"table{self.case.layout.suffix}"
        if isinstance(self.query, Write):
            return own
        if isinstance(self.query, Insert):
            shutil.copyfile(self.file, own)
            sync(own)  # or the first commit would pay for the copy
            return own
        return self.file
