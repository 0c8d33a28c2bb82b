"""A table on disk with roles, and the files derived from it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..cluster.setup import Setup
from ..errors import Unsupported, UserError
from ..naming import COLUMNS_SHOWN, printable
from ..units import format_value
from .batches import prefetch, regrouped
from .cache import derived
from .kinds import is_time, without_views
from .roles import Role

LEAST_ROWS = 20  # two for each of ten row groups
TELLING_ROWS = 100_000
SIZE_SAMPLE_ROWS = 16_384


@dataclass(frozen=True)
class Dataset:
    path: Path
    roles: dict[Role, str]
    # Whether derived files are checksummed at each use. A run does that once, before timing.
    verify: bool = True
    filters_from: Dataset | None = None  # whose filter values to use, if not its own
    generated: str | None = None  # what it holds, if nothing of the run's dataset
    cluster: Setup = field(default_factory=Setup)  # for the layouts that a cluster writes

    @cached_property
    def schema(self) -> pa.Schema:
        return pq.read_schema(self.path)

    @cached_property
    def rows(self) -> int:
        return pq.read_metadata(self.path).num_rows

    @cached_property
    def known_quantiles(self) -> dict[str, list[Any]]:
        """By column. One filter asks for them many times, and making Python's times is slow."""
        return {}

    def memory_bytes(self, columns: Sequence[str] | None = None) -> int:
        """What these columns, or all, would take in memory, going by a sample."""
        return int(self.rows * sum(self._row_bytes[name] for name in columns or self.schema.names))

    @cached_property
    def _row_bytes(self) -> dict[str, float]:
        def measure() -> dict[str, float]:
            sample = self.sample(SIZE_SAMPLE_ROWS)
            return {name: sample[name].nbytes / max(len(sample), 1) for name in self.schema.names}

        return self.remember("row-bytes", measure)

    def require_rows_to_measure(self) -> None:
        if self.rows < LEAST_ROWS:
            raise UserError(
                f"The table has {format_value(self.rows, 'rows')}, too few to measure. Give "
                f"at least {LEAST_ROWS}, and {TELLING_ROWS:,} or more for times that say much."
            )

    def column(self, name: str) -> str:
        """The name of the column that has this role, or the name itself."""
        if not isinstance(name, Role):
            return name
        if name not in self.roles:
            raise Unsupported(f"The table has no column for the {name} role")
        return self.roles[name]

    def time_column(self) -> str:
        """For what needs a calendar, which not every column in the time role has."""
        if not is_time(self.schema.field(name := self.column(Role.TIME)).type):
            raise Unsupported("The table has no times or dates in the time role")
        return name

    def describe(self) -> str:
        """Its columns, with their types and roles, for the terminal."""
        roles = {name: f"  <- {role}" for role, name in self.roles.items()}
        shown = [f for n, f in enumerate(self.schema) if n < COLUMNS_SHOWN or f.name in roles]
        width = max(len(f.name) for f in shown)
        lines = [f"{self.rows:,} rows, {len(self.schema):,} columns"]
        lines += [f"  {f.name:{width}}  {f.type}{roles.get(f.name, '')}" for f in shown]
        if more := len(self.schema) - len(shown):
            lines.append(f"  and {more:,} more")
        lines += [
            f"No column suits the {r} role. Name one with --{r}."
            for r in Role
            if r not in self.roles
        ]
        return "\n".join(map(printable, lines))

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, columns).to_batches()

    def take(self, numbers: np.ndarray, columns: Sequence[str] | None = None) -> pa.Table:
        """The rows of these ascending numbers, with views of text as plain text."""
        parts, first = [], 0
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            for group in range(file.num_row_groups):
                end = first + file.metadata.row_group(group).num_rows
                if len(here := numbers[(first <= numbers) & (numbers < end)]):
                    table = file.read_row_group(group, columns)
                    parts.append(table.cast(without_views(table.schema)).take(here - first))
                first = end
        return pa.concat_tables(parts).combine_chunks()

    def sample(self, rows: int, columns: Sequence[str] | None = None, runs: int = 4) -> pa.Table:
        """A few runs of neighbouring rows, which compress as the table does."""
        if self.rows <= rows:
            return self.take(np.arange(self.rows), columns)
        length = rows // runs
        middles = self.rows * (2 * np.arange(runs) + 1) // (2 * runs)  # of equal parts
        numbers = np.add.outer(middles - length // 2, range(length))
        return self.take(numbers.ravel(), columns)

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


def write_table(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Write a prepared table. It is never timed, so these settings only make it quick to read."""
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for group in prefetch(regrouped(batches)):
            writer.write_table(group)
