"""One case, and the means to run it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..data.dataset import Dataset
from ..data.kinds import is_text
from ..data.variants import Variant
from ..engines import require_reader, require_s3_client
from ..engines.answers import Reference
from ..engines.operation import Operation, Target
from ..engines.queries import Edit, Query, ReadGuessing, Scan, Sql, Write
from ..errors import Unsupported, WrongAnswer
from ..layouts.databases import Database
from ..layouts.layout import Layout, Stored
from ..layouts.order import SortedBy
from ..layouts.parquet import Parquet
from ..layouts.sorting import can_sort
from ..layouts.uploads import own_folder, upload
from ..libraries import display
from ..measure import page_cache
from ..measure.outcomes import Details
from ..measure.remote import open_by
from ..measure.sampling import settle
from ..storage.files import files_in, remove, sync
from ..storage.link import Link
from ..storage.location import Location
from ..storage.s3 import require_writable
from .facts import Fact

BY_FILTERS = SortedBy()  # stands for the columns that the case's SQL filters


@dataclass(frozen=True)
class Conditions:
    one_thread: bool = False
    cold: bool = False  # the file leaves the page cache before each call
    quick: bool = True  # whether a quick run has it
    remote: bool = False  # the engine reads with its S3 client

    @classmethod
    def all_of(cls, each: list[Conditions]) -> Conditions:
        return cls(
            one_thread=any(c.one_thread for c in each),
            cold=any(c.cold for c in each),
            quick=all(c.quick for c in each),
            remote=any(c.remote for c in each),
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

    def require_engine(self, anywhere: Path) -> None:
        if self.engine:
            require_reader(self.engine, self.layout.at(Location.of(anywhere)))
        if self.engine and self.conditions.remote:
            require_s3_client(self.engine)

    def on(self, dataset: Dataset) -> BoundCase:
        for variant in self.variants:
            dataset = variant.of(dataset)
        query, layout = self.query.bind(dataset), self.layout
        if isinstance(query, Sql) and isinstance(layout, Parquet) and layout.order == BY_FILTERS:
            if not (keys := [c for c in query.filtered if can_sort(dataset.schema.field(c).type)]):
                raise Unsupported("The query filters no column that has an order")
            layout = replace(layout, order=SortedBy(*keys))
        return BoundCase(self, dataset, query, layout.bind(dataset))


@dataclass(frozen=True)
class Need:
    """Something that is built before a case is timed."""

    key: object  # the same for cases that share it
    who: str  # builds it, for a reason
    build: Callable[[BoundCase], object]


@dataclass(frozen=True)
class BoundCase:
    case: Case
    dataset: Dataset
    query: Query
    layout: Layout
    prepared: Path | None = None  # its file, if another environment has written that

    @property
    def reads_a_file(self) -> bool:
        return not isinstance(self.query, Write)

    @cached_property
    def path(self) -> Path:
        """Of its file, which may not be there yet."""
        return self.dataset.derived_path(self.layout.file_name(self.dataset))

    @cached_property
    def stored(self) -> Stored:
        if self.prepared:
            return self.layout.at(Location.of(self.prepared))
        return self.layout.store(self.dataset)

    @cached_property
    def way(self) -> Link | Location | None:
        """How the engine gets at the file, if not from the disk."""
        if not self.case.conditions.remote:
            return None
        setup = self.dataset.cluster
        if setup.storage:
            return Location(own_folder(self.dataset, setup.storage))
        return setup.simulated

    @property
    def details(self) -> Details:
        """Which table the case really ran on, and with which SQL."""
        details = Details(rows=self.dataset.rows)
        if self.dataset.generated:
            details["generated"] = self.dataset.generated
        if isinstance(self.query, Sql):
            details["sql"] = self.query.masked
        if isinstance(self.way, Link):
            details["link"] = str(self.way)
        return details

    def needs(self, threads: int) -> Iterator[Need]:
        table, layout = self.dataset.path, self.layout
        if self.reads_a_file:
            who = f"Writing {display(layout.format)}, {layout.library}"
            yield Need(self.path, who, lambda case: case.stored)
        if isinstance(self.way, Location):
            yield Need((self.path, self.way), "Uploading", BoundCase._upload)
        if not isinstance(self.query, Fact):
            key = table, self.reference(threads).name
            yield Need(key, "The reference answer", lambda case: case.reference(threads).summary())

    @contextmanager
    def open(self, threads: int, scratch: Path) -> Iterator[Operation]:
        assert self.case.engine
        self.case.require_engine(scratch)
        query, stored = self.query, self._own_copy(scratch) or self.stored
        if isinstance(query, Scan):
            where = query.where + self.layout.implied(query.where)
            query = type(query)(*query.columns, where=where)
        stored = replace(stored, typed=not isinstance(query, ReadGuessing))
        target = Target(self.dataset, stored, self.case.threads(threads), self.layout)
        with open_by(self.way, self.case.engine, query, target) as operation:
            if self.case.conditions.cold:
                yield replace(operation, reset=lambda: page_cache.evict(stored.location.path))
            else:
                yield operation

    def check(self, operation: Operation, result: object) -> None:
        self.reference().check(operation.answer(result))

    def warm_up(self, operation: Operation) -> None:
        """The one untimed call that every case gets is also the one whose answer is checked."""
        if operation.reset:
            operation.reset()
        if not isinstance(self.query, ReadGuessing):
            self.check(operation, operation.call())
            settle(operation)
        elif (guess := self.try_guess(operation)) != "right":
            raise Unsupported(f"The engine's guess of the types {guess}, so there is no time")

    def try_guess(self, operation: Operation) -> str:
        """What becomes of a read when the engine guesses the types: a failure is the observation."""
        try:
            result = operation.call()
        except Exception:  # each engine has errors of its own for a value that doesn't fit
            return "fails"
        try:
            self.check(operation, result)
        except WrongAnswer:
            return "changes values"
        # Text converts to the true type without loss, but the reader left that work undone.
        found = zip(self.dataset.schema.types, operation.answer(result).columns, strict=True)  # type: ignore[union-attr]
        for kind, column in found:
            if is_text(column.type) and not is_text(kind) and column.null_count < len(column):
                return "leaves text"
        return "right"

    def reference(self, threads: int = 1) -> Reference:
        in_database = isinstance(self.layout, Database)
        return Reference(self.query, self.dataset, in_database, self.case.engine, threads)

    def _upload(self) -> None:
        assert isinstance(self.way, Location)
        require_writable(self.way.url)
        upload(self.stored, self.way)

    def _own_copy(self, scratch: Path) -> Stored | None:
        if not isinstance(self.query, Write | Edit):
            return None
        own = Location.of(scratch / f"table{self.layout.suffix}")
        remove(own.path)  # an earlier attempt's
        if isinstance(self.query, Edit):
            if (original := self.stored.location.path).is_file():
                shutil.copyfile(original, own.path)
            else:  # a folder may hold its own path
                self.layout.write(self.dataset, own)
            for file in files_in(own.path):
                sync(file)  # or the first commit would pay for the copy
        return self.layout.at(own)
