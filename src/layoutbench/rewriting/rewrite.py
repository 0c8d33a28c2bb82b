"""Writing a user's table in a plan's layout. The output gets its name only once it is verified."""

import glob
import itertools
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import psutil
import pyarrow as pa

from ..cluster.client import all_see, connect, spread
from ..cluster.setup import Setup
from ..data.batches import Rows, ahead, rows_a_batch
from ..data.intake.listing import File
from ..data.intake.pandas_index import has_labels, with_stored_index
from ..data.intake.table import joined, joint_schema, open_files
from ..data.options import CsvOptions
from ..data.sources import UserTable
from ..data.unify import turned_to_text, unify_schemas
from ..errors import UserError
from ..files import PARTIAL, files_in, remove, require_space, size_of, sync
from ..layouts.parquet import Parquet
from ..layouts.sorting import ordered
from ..progress import Progress, silent
from .plan import fitted
from .verify import fingerprint, require_keepable, require_one_metadata, require_one_type, verify

PART = "part-0.parquet"
ONE_FILE = (".parquet", ".parq", ".pq")
# Like `map`, here or on a cluster.
Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Rewritten:
    path: Path
    rows: int
    files: int
    bytes_before: int
    bytes: int


def rewrite(
    table: UserTable,
    out: Path,
    plan: Parquet | None,
    csv: CsvOptions,
    cluster: Setup,
    *,
    force: bool,
    progress: Progress,
) -> Rewritten:
    """A folder becomes one file if `out` is named like one, and else keeps its partitions."""
    data, files = table.path, table.files
    one_file = data.is_file() or out.suffix.lower() in ONE_FILE
    if one_file and cluster.scheduler:
        raise UserError(
            "A cluster rewrites a folder into a folder, a partition at a time. Name two folders, or leave out --scheduler."
        )
    _require_free(out, files, one_file, force)
    before = sum(size_of(file.path) for file in files)
    require_space(
        out.parent, sum(size_of(f.path) for f in files if f.format == "parquet"), "the output"
    )
    with _beside(out) as scratch:
        job, written = _Job(data, plan, csv, scratch), scratch / "output"
        if one_file:
            progress("Reading the table", 0)
            rows = job.merge(files, written, progress)
        else:
            rows = job.keep_partitions(files, written, progress, _mapper(cluster, files, scratch))
        _require_free(out, files, one_file, force)
        if out.is_dir():
            out.rename(scratch / "replaced")
        written.replace(out)
    return Rewritten(out, rows, len(files_in(out)), before, size_of(out))


@dataclass(frozen=True)
class _Job:
    """It travels to a cluster's workers."""

    data: Path
    plan: Parquet | None
    csv: CsvOptions
    scratch: Path

    @property
    def sorts(self) -> bool:
        return bool(self.plan and self.plan.order)

    def merge(self, files: list[File], target: Path, progress: Progress) -> int:
        parts = self.open(files)
        if (self.sorts or len(files) > 1) and any(has_labels(part.schema) for part in parts):
            parts = list(map(with_stored_index, parts))
        schema = joint_schema(files, [part.schema for part in parts], self.csv)
        require_one_type(files, [part.schema for part in parts], schema)
        return self.write(joined(files, parts, schema), target, frozenset(), progress)

    def keep_partitions(
        self, files: list[File], target: Path, progress: Progress, each: Mapper
    ) -> int:
        by_folder = defaultdict(list)
        for file in files:  # the folders' names stay, so their values don't join the rows
            by_folder[file.folder].append(replace(file, path=file.path.absolute(), folder=Path()))
        progress("Reading the partitions' types", 0)
        both = list(itertools.chain.from_iterable(each(self.schemas, list(by_folder.values()))))
        index = any(has_labels(plain) for plain, _ in both)
        every = list(itertools.chain.from_iterable(by_folder.values()))
        schemas = [pair[index] for pair in both]
        schema = joint_schema(every, schemas, self.csv)
        require_one_type(every, schemas, schema)
        texts = {name for own in schemas for name in turned_to_text(own, schema)}
        job = replace(self, csv=replace(self.csv, text=(*self.csv.text, *texts)))
        constant = {key.lower() for file in files for key in file.partition}
        constant -= {name.lower() for name in schema.names}
        write = partial(job.partition, schema=schema, index=index, constant=frozenset(constant))
        rows = 0
        for done, count in enumerate(
            each(write, [(f, target / d) for d, f in by_folder.items()]), 1
        ):
            progress("Rewriting partitions", done / len(by_folder))
            rows += count
        return rows

    def open(self, files: list[File]) -> list[Rows]:
        parts: list[Rows] = [*open_files(files, self.csv, self.scratch)]
        require_one_metadata(files, [part.schema for part in parts])
        for file, part in zip(files, parts, strict=True):
            require_keepable(file, part.schema)
        return parts

    def schemas(self, files: list[File]) -> list[tuple[pa.Schema, pa.Schema]]:
        return [(part.schema, with_stored_index(part).schema) for part in self.open(files)]

    def partition(
        self,
        task: tuple[list[File], Path],
        *,
        schema: pa.Schema,
        index: bool,
        constant: frozenset[str],
    ) -> int:
        files, folder = task
        parts = [with_stored_index(part) if index else part for part in self.open(files)]
        own = unify_schemas(part.schema for part in parts).metadata
        folder.mkdir(parents=True, exist_ok=True)
        # A cluster may run a task twice, so each attempt has a file of its own.
        with tempfile.TemporaryDirectory(dir=self.scratch) as attempt:
            table = joined(files, parts, schema.with_metadata(own or {}))
            rows = self.write(table, Path(attempt, PART), constant, silent)
            Path(attempt, PART).replace(folder / PART)
        return rows

    def write(self, rows: Rows, target: Path, constant: frozenset[str], progress: Progress) -> int:
        try:
            plan = self.plan or Parquet(group_rows=rows_a_batch(next(rows.batches(), pa.table({}))))
            layout = fitted(plan, rows.schema, constant)
            with ThreadPoolExecutor(1) as pool:
                expected = pool.submit(fingerprint, rows)
                progress("Sorting and writing" if layout.order else "Writing", 0)
                layout.write_batches(
                    target, rows.schema, ahead(ordered(rows, layout.order, self.scratch))
                )
            progress("Verifying", 0)
            verify(target, rows, expected.result(), self.data)
        except (
            pa.ArrowNotImplementedError,
            pa.ArrowInvalid,
            duckdb.NotImplementedException,
            duckdb.InvalidInputException,
        ) as error:
            raise UserError(
                f"Can't write and verify every column of {self.data} ({error}). Write a copy without that one first."
            ) from error
        sync(target)
        return expected.result()["rows"]


def _mapper(cluster: Setup, files: list[File], scratch: Path) -> Mapper:
    if not cluster.scheduler:
        return map
    client = connect(cluster)
    if not (all_see(client, files[0].path) and all_see(client, scratch)):
        raise UserError(
            "The workers can't see both folders. Put them on a file system that all of them mount at the same path."
        )
    return partial(spread, client)


def _require_free(out: Path, files: list[File], one_file: bool, force: bool) -> None:
    if not out.exists():
        return
    held = files_in(out)
    inputs = {(stat.st_dev, stat.st_ino) for stat in (file.path.stat() for file in files)}
    if any((stat.st_dev, stat.st_ino) in inputs for stat in map(Path.stat, held)):
        raise UserError(
            f"{out} is or holds the input, which is only ever read. Choose another name."
        )
    if out.is_dir() and (one_file or any(path.name != PART for path in held)):
        raise UserError(
            f"{out} is a folder that `rewrite` didn't write, and stays. Choose another name."
        )
    if not out.is_dir() and not (one_file and out.is_file()):
        raise UserError(f"{out} is in the way, and can't be replaced. Choose another name.")
    folders = {out / file.folder for file in files}
    if out.is_dir() and (others := [path.parent for path in held if path.parent not in folders]):
        raise UserError(
            f"Replacing {out} would delete {others[0]}, a partition that the input lacks. To add "
            "a partition, rewrite its own folder, as in IN/month=4 OUT/month=4. Otherwise choose another name."
        )
    if held and not force:
        raise UserError(f"{out} exists. Add --force to replace it, or choose another name.")


@contextmanager
def _beside(out: Path) -> Iterator[Path]:
    """A hidden folder on the output's disk. One that a killed rewrite left is deleted."""
    for left in out.parent.glob(f".{glob.escape(out.name)}.*{PARTIAL}"):
        owner = re.search(rf"\.(\d+){PARTIAL}$", left.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            remove(left)
    scratch = out.absolute().with_name(f".{out.name}.{os.getpid()}{PARTIAL}")
    scratch.mkdir(exist_ok=True)
    try:
        yield scratch
    finally:
        remove(scratch)
