"""One case, and the means to run it."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..data.variants import Variant
from ..engines import load_engine
from ..engines.answers import Reference
from ..engines.operation import Operation, Target
from ..engines.queries import Edit, Query, Scan, Write
from ..files import files_in, sync
from ..layouts.databases import Database
from ..layouts.layout import Layout
from ..layouts.parquet import Parquet
from ..measure import page_cache
from .facts import Fact
from .oddities import allowing_for_oddities


@dataclass(frozen=True)
class Conditions:
    one_thread: bool = False
    cold: bool = False  # the file leaves the page cache before each call
    quick: bool = True  # whether a quick run has it


@dataclass(frozen=True)
class Case:
    query: Query
    layout: Layout
    engine: str | None = None  # a fact needs none
    variants: tuple[Variant, ...] = ()  # applied to the dataset in turn
    conditions: Conditions = Conditions()

    def threads(self, available: int) -> int:
        return 1 if self.conditions.one_thread else available

    def on(self, dataset: Dataset) -> "BoundCase":
        with allowing_for_oddities(dataset, list(dataset.roles.values()), "Choosing the rows"):
            for variant in self.variants:
                dataset = variant.of(dataset)
            return BoundCase(self, dataset, self.query.bind(dataset))


@dataclass(frozen=True)
class BoundCase:
    case: Case
    dataset: Dataset
    query: Query

    @property
    def reads_a_file(self) -> bool:
        return not isinstance(self.query, Write)

    @cached_property
    def file(self) -> Path:
        layout, dataset = self.case.layout, self.dataset
        who = f"Writing {type(layout).__name__} with {layout.library}"
        with allowing_for_oddities(dataset, dataset.schema.names, who):
            return layout.store(dataset)

    def allowing_for_oddities(self) -> AbstractContextManager[None]:
        layout, columns = self.case.layout, self.dataset.schema.names
        if isinstance(self.query, Scan):  # its own columns are the likeliest cause
            columns = list(dict.fromkeys([*self.query.inputs, *columns]))
        who = f"On {type(layout).__name__}, {self.case.engine or 'pyarrow'}"
        return allowing_for_oddities(self.dataset, columns, who)

    @property
    def details(self) -> dict[str, Any]:
        """Which table the case really ran on."""
        generated = {"generated": self.dataset.generated} if self.dataset.generated else {}
        return {"rows": self.dataset.rows, **generated}

    def needs(self) -> dict[object, Callable[[], object]]:
        """Jobs that build what the case uses. Cases that share a thing have the same key for it."""
        table, layout = self.dataset.path, self.case.layout
        jobs: dict[object, Callable[[], object]] = {}
        if self.reads_a_file:
            jobs[table, layout.file_name(self.dataset)] = lambda: self.file
        if not isinstance(self.query, Fact):
            jobs[table, self._reference.name] = self._summarise
        return jobs

    def open(self, threads: int, scratch: Path) -> Operation:
        assert self.case.engine
        threads = self.case.threads(threads)
        adapter = load_engine(self.case.engine, threads)
        path = self._path(scratch)
        layout = self.case.layout
        if isinstance(layout, Parquet):
            layout = layout.bind(self.dataset)
        target = Target(self.dataset, layout, path, threads, scratch)
        operation = adapter(self.query, target)
        if self.case.conditions.cold:
            return replace(operation, reset=lambda: page_cache.evict(path))
        return operation

    def check(self, operation: Operation, result: object) -> None:
        self._reference.check(operation.answer(result))

    def _summarise(self) -> None:
        with self.allowing_for_oddities():
            self._reference.summary()

    @property
    def _reference(self) -> Reference:
        return Reference(self.query, self.dataset, isinstance(self.case.layout, Database))

    def _path(self, scratch: Path) -> Path:
        if not isinstance(self.query, Write | Edit):
            return self.file
        own = scratch / f"table{self.case.layout.suffix}"
        if isinstance(self.query, Edit):
            if self.file.is_file():
                shutil.copyfile(self.file, own)
            else:  # a folder may hold its own path
                self.case.layout.write(own, self.dataset)
            for file in files_in(own):
                sync(file)  # or the first commit would pay for the copy
        return own
