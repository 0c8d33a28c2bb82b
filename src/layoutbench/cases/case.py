"""One case, and the means to run it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..data.variants import Variant
from ..engines import load_engine
from ..engines.answers import Reference
from ..engines.operation import Operation, Target
from ..engines.queries import Edit, Query, Write
from ..files import files_in, sync
from ..layouts.databases import Database
from ..layouts.layout import Layout
from ..layouts.parquet import Parquet
from ..measure import page_cache
from .facts import Fact


@dataclass(frozen=True)
class Conditions:
    one_thread: bool = False
    cold: bool = False  # the file leaves the page cache before each call
    quick: bool = True  # whether a quick run has it

    @classmethod
    def all_of(cls, each: list["Conditions"]) -> "Conditions":
        return cls(
            any(c.one_thread for c in each), any(c.cold for c in each), all(c.quick for c in each)
        )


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
        for variant in self.variants:
            dataset = variant.of(dataset)
        return BoundCase(self, dataset, self.query.bind(dataset))


@dataclass(frozen=True)
class Need:
    """Something that is built before a case is timed."""

    key: object  # the same for cases that share it
    who: str  # builds it, for a reason
    build: Callable[["BoundCase"], object]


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
        return self.case.layout.store(self.dataset)

    @property
    def details(self) -> dict[str, Any]:
        """Which table the case really ran on."""
        generated = {"generated": self.dataset.generated} if self.dataset.generated else {}
        return {"rows": self.dataset.rows, **generated}

    def needs(self) -> Iterator[Need]:
        table, layout = self.dataset.path, self.case.layout
        if self.reads_a_file:
            who = f"Writing {type(layout).__name__}, {layout.library}"
            yield Need((table, layout.file_name(self.dataset)), who, lambda case: case.file)
        if not isinstance(self.query, Fact):
            key = table, self._reference.name
            yield Need(key, "The reference answer", lambda case: case._reference.summary())

    @contextmanager
    def open(self, threads: int, scratch: Path) -> Iterator[Operation]:
        assert self.case.engine
        threads = self.case.threads(threads)
        adapter = load_engine(self.case.engine, threads)
        path = self._path(scratch)
        layout = self.case.layout
        if isinstance(layout, Parquet):
            layout = layout.bind(self.dataset)
        with ExitStack() as closing:
            target = Target(self.dataset, layout, path, threads, scratch, closing)
            operation = adapter(self.query, target)
            if self.case.conditions.cold:
                operation = replace(operation, reset=lambda: page_cache.evict(path))
            yield operation

    def check(self, operation: Operation, result: object) -> None:
        self._reference.check(operation.answer(result))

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
