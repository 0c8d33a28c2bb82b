"""A table on disk with roles, and the files derived from it."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import Unsupported
from .cache import derived
from .roles import Role

BATCH_ROWS = 131_072


@dataclass(frozen=True)
class Dataset:
    path: Path
    roles: dict[Role, str]
    # Whether derived files are checksummed at each use. A run does that once, before timing.
    verify: bool = True
    filters_from: "Dataset | None" = None  # whose filter values to use, if not its own
    generated: str | None = None  # what it holds, if nothing of the run's dataset

    @cached_property
    def schema(self) -> pa.Schema:
        return pq.read_schema(self.path)

    @cached_property
    def rows(self) -> int:
        return pq.read_metadata(self.path).num_rows

    def column(self, name: str) -> str:
        """The name of the column that has this role, or the name itself."""
        if not isinstance(name, Role):
            return name
        if name not in self.roles:
            raise Unsupported(f"The table has no column for the {name} role")
        return self.roles[name]

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            yield from file.iter_batches(BATCH_ROWS, columns=columns)

    def table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)

    def derived_path(self, name: str) -> Path:
        return self.path.with_name(f"{self.path.stem}.{name}")

    def derive(self, name: str, build: Callable[[Path], object], *, movable: bool = True) -> Path:
        return derived(self.derived_path(name), build, verify=self.verify, movable=movable)

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """A JSON value that is computed once for this table."""
        path = self.derive(f"{name}.json", lambda path: path.write_text(json.dumps(compute())))
        return json.loads(path.read_text())


def write_table(path: Path, batches: Iterable[pa.RecordBatch]) -> None:
    """Write a prepared table. It is never timed, so these settings only make it quick to read."""
    rest = iter(batches)
    first = next(rest)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for batch in itertools.chain([first], rest):
            writer.write_batch(batch)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())
