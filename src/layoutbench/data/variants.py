"""Tables that experiments make from the dataset."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..naming import short_hash
from .batches import cast, head
from .dataset import Dataset, write_table
from .kinds import without_views
from .profile import usual_times
from .roles import Role

# Raise it when a change to a variant, here or in `generated`, would give other rows.
VARIANTS_VERSION = 1
QUICK_ROWS = {80: 32_768, 40: 65_536, 0: 131_072}  # for rows as wide as so many numbers
NUMBER_BYTES = 8
SCATTERING = 2_654_435_761  # Knuth's multiplier. Being odd, it never maps two rows to one id


class Variant(ABC):
    @abstractmethod
    def of(self, dataset: Dataset) -> Dataset: ...

    def _stored(self, dataset: Dataset, batches: Callable[[], Iterable[pa.RecordBatch]]) -> Dataset:
        def build(path: Path) -> None:
            rest = iter(batches())
            first = next(rest)
            write_table(path, first.schema, itertools.chain([first], rest))

        name = f"{type(self).__name__.lower()}-{short_hash(VARIANTS_VERSION, self, dataset.roles)}"
        path = dataset.derive(f"{name}.parquet", build)
        return replace(dataset, path=path)


@dataclass(frozen=True)
class Head(Variant):
    """The first rows."""

    rows: int

    def of(self, dataset: Dataset) -> Dataset:
        if dataset.rows <= self.rows:
            return dataset
        return self._stored(dataset, lambda: head(dataset.batches(), self.rows))


@dataclass(frozen=True)
class QuickSlice(Variant):
    """The first rows, and fewer of them if they are wide, since a run's time grows with both."""

    def of(self, dataset: Dataset) -> Dataset:
        row_bytes = dataset.memory_bytes() / max(dataset.rows, 1)
        width = max(len(dataset.schema), row_bytes / NUMBER_BYTES)
        rows = next(rows for least, rows in QUICK_ROWS.items() if width >= least)
        return Head(rows).of(dataset)


@dataclass(frozen=True)
class Only(Variant):
    """Some of the columns."""

    columns: tuple[str, ...]

    def of(self, dataset: Dataset) -> Dataset:
        names = list(map(dataset.column, self.columns))
        return self._stored(dataset, lambda: dataset.batches(names))


@dataclass(frozen=True)
class WithoutViews(Variant):
    """Views are one way to hold text in memory, which many of pyarrow's functions lack."""

    def of(self, dataset: Dataset) -> Dataset:
        if (plain := without_views(dataset.schema)) == dataset.schema:
            return dataset
        return self._stored(dataset, cast(dataset, plain).batches)


@dataclass(frozen=True)
class WithoutStrays(Variant):
    """Less the few rows whose time lies far from all the others."""

    def of(self, dataset: Dataset) -> Dataset:
        def usual_rows() -> Iterator[pa.RecordBatch]:
            column = dataset.time_column()
            (start, end), time = usual_times(dataset, column), pc.field(column)
            for batch in dataset.batches():
                yield batch.filter(((time >= start) & (time < end)) | time.is_null())

        return replace(self._stored(dataset, usual_rows), filters_from=dataset)


@dataclass(frozen=True)
class UniqueKey(Variant):
    """With a key that is different in every row, and scattered, as an id is."""

    def of(self, dataset: Dataset) -> Dataset:
        def with_ids() -> Iterator[pa.RecordBatch]:
            key, first = dataset.column(Role.KEY), 0
            for batch in dataset.batches():
                ids = np.arange(first, first + len(batch)) * SCATTERING % (1 << 32)
                yield batch.set_column(batch.schema.get_field_index(key), key, pa.array(ids))
                first += len(batch)

        return self._stored(dataset, with_ids)
