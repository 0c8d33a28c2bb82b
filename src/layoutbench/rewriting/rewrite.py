"""Writing a user's table in a plan's layout. The output gets its name only once it is verified."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ..cluster.client import all_see, connect, spread
from ..cluster.setup import Setup
from ..data.batches import Rows, Stream, cast
from ..data.intake.listing import File, hive_values
from ..data.intake.metadata import described
from ..data.intake.pandas_index import Range, labels_to_store, range_rows, with_stored_index
from ..data.intake.parquet_file import keeps_int96
from ..data.intake.snapshots import Snapshot, open_snapshot, snapshot_of
from ..data.intake.table import joined, joint_schema, open_files
from ..data.options import CsvOptions
from ..data.sources import UserTable
from ..data.unify import turned_to_text
from ..errors import UserError
from ..layouts.parquet import Parquet
from ..layouts.partitions import split
from ..progress import Progress, silent
from ..storage.files import files_in, partial_in, require_space, size_of, sync
from ..storage.location import Location
from ..storage.workspace import Workspace
from .bucket_output import BucketOutput
from .declarations import with_geometries
from .fitting import layout_for, partition_keys
from .output import Output
from .spark_calendars import require_one_calendar
from .table_formats import write_like
from .verify import (
    fingerprint,
    require_keepable,
    require_one_type,
    verify_folder,
    verify_footer,
    verify_rows,
)

ONE_FILE = (".parquet", ".parq", ".pq")
Sources = list[tuple[pq.FileMetaData, pa.Schema]]  # each Parquet input's footer, and its columns
# Like `map`, here or on a cluster.
Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Rewritten:
    path: Path | str  # a URL on S3
    rows: int
    files: int
    bytes_before: int
    bytes: int


def rewrite(
    table: UserTable,
    out: Path | str,
    plan: Parquet | None,
    csv: CsvOptions,
    cluster: Setup,
    *,
    force: bool,
    workspace: Workspace,
    progress: Progress,
) -> Rewritten:
    """A folder becomes one file if `out` is named like one, and else keeps its partitions, unless
    the plan has its own. Text for `out` is a URL on S3."""
    data, files = table.path, table.files
    keys = plan.partitions if plan else None
    one_file = (data.is_file() and not keys) or PurePath(out).suffix.lower() in ONE_FILE
    if one_file and keys:
        raise UserError(
            f"The plan has partitions, and {out} is named like one file. Name a folder."
        )
    if keys is not None and cluster.scheduler:
        raise UserError(
            "A cluster keeps the partitions, and the plan changes them. Leave out --scheduler."
        )
    if one_file and cluster.scheduler:
        raise UserError(
            "A cluster rewrites a folder into a folder, a partition at a time. Name two folders, or leave out --scheduler."
        )
    snapshot = snapshot_of(files)
    if snapshot and not one_file and (keys is not None or cluster.scheduler):
        raise UserError(
            f"{data} is {snapshot.kind}, which is rewritten here and keeps its partitions. Leave out "
            "--scheduler, and the plan's partitions."
        )
    before = sum(map(size_of, snapshot.files if snapshot else (file.path for file in files)))
    output = (
        Output(out, files, one_file, force, keys is not None)
        if isinstance(out, Path)
        else BucketOutput(out, one_file, force, workspace, progress)
    )
    with output.staged(table.permissions) as (written, scratch):
        needed = sum(size_of(file.path) for file in files if file.format == "parquet")
        require_space(scratch, needed, "the output")
        job = _Job(data, plan, csv, scratch, one_file)
        if one_file:
            progress("Reading the table", 0)
            rows = job.merge(files, written, progress)
        elif snapshot:
            rows = job.new_table(
                snapshot, replace(files[0], path=written), output.location, progress
            )
        elif keys is not None:
            rows = job.repartition(files, keys, written, progress)
        else:
            rows = job.keep_partitions(files, written, progress, _mapper(cluster, files, scratch))
        return Rewritten(out, rows, len(files_in(written)), before, size_of(written))


class _Written(NamedTuple):
    rows: int
    paths: list[Path]


@dataclass(frozen=True)
class _Job:
    """It travels to a cluster's workers."""

    data: Path
    plan: Parquet | None
    csv: CsvOptions
    scratch: Path
    one_file: bool

    @property
    def moves_rows(self) -> bool:
        return bool(self.plan and (self.plan.order or self.plan.partitions or self.plan.file_rows))

    def merge(self, files: list[File], target: Path, progress: Progress) -> int:
        return self.write(*self.whole(files), target, progress).rows

    def repartition(
        self, files: list[File], names: Sequence[str], target: Path, progress: Progress
    ) -> int:
        """Each file is verified against its partition, and then the folder against the input."""
        progress("Reading the table", 0)
        rows, sources = self.whole(files)
        if not (keys := partition_keys(names, rows.schema)):
            return self.write(rows, sources, target, progress).rows
        parts = dict(split(rows, keys, self.scratch))
        _make_folders(target, list(parts))
        written = []
        for done, (folder, part) in enumerate(parts.items()):
            progress("Rewriting partitions", done / len(parts))
            paths = self.write(part, sources, target / folder, silent, frozenset(keys)).paths
            written += [File(path, "parquet", folder) for path in paths]
        progress("Verifying", 0)
        return verify_folder(written, rows, self.data)

    def new_table(self, old: Snapshot, new: File, final: str, progress: Progress) -> int:
        """Each file is verified against its partition, and then the table by its own library."""

        def write(rows: Rows, folder: Path, constant: frozenset[str]) -> list[Path]:
            return self.write(rows, [], folder, silent, constant).paths

        progress("Rewriting partitions", 0)
        expected = fingerprint(write_like(old, new.path, final, self.scratch, write))
        progress("Verifying", 0)
        found = open_snapshot(new)
        if found.schema != old.schema or fingerprint(found.staged(self.scratch)) != expected:
            raise UserError(f"The new table differs from {self.data}, so nothing was kept.")
        return expected["rows"]

    def whole(self, files: list[File]) -> tuple[Rows, Sources]:
        parts = self.open(files)
        if self.moves_rows or len(files) > 1:
            labels = labels_to_store([part.schema for part in parts], list(map(range_rows, parts)))
            parts = list(map(with_stored_index, parts, labels, strict=True))
        schema = joint_schema(files, [part.schema for part in parts], self.csv)
        require_one_type(files, [part.schema for part in parts], schema)
        return joined(files, parts, schema), _sources(files, parts)

    def keep_partitions(
        self, files: list[File], target: Path, progress: Progress, each: Mapper
    ) -> int:
        by_folder = defaultdict(list)
        for file in files:  # the folders' names stay, so their values don't join the rows
            by_folder[file.folder].append(replace(file, path=file.path.absolute(), folder=Path()))
        _make_folders(target, list(by_folder))
        progress("Reading the partitions' types", 0)
        every = list(itertools.chain.from_iterable(by_folder.values()))
        found = itertools.chain.from_iterable(each(self.survey, list(by_folder.values())))
        own, counts = zip(*found, strict=True)
        labels = dict(zip(every, labels_to_store(own, counts), strict=True))
        empty = (Stream(schema, lambda _: ()) for schema in own)
        schemas = [
            part.schema for part in map(with_stored_index, empty, labels.values(), strict=True)
        ]
        schema = joint_schema(every, schemas, self.csv)
        require_one_type(every, schemas, schema)
        texts = {name for own in schemas for name in turned_to_text(own, schema)}
        job = replace(self, csv=replace(self.csv, text=(*self.csv.text, *texts)))
        constant = frozenset(key for file in files for key in file.partition)
        write = partial(job.partition, schema=schema, constant=constant)
        rows = 0
        tasks = [
            (held, [labels[f] for f in held], target / name) for name, held in by_folder.items()
        ]
        for done, count in enumerate(each(write, tasks), 1):
            progress("Rewriting partitions", done / len(by_folder))
            rows += count
        return rows

    def open(self, files: list[File]) -> list[Rows]:
        parts = open_files(files, self.csv, self.scratch)
        require_keepable(files, [part.schema for part in parts])
        return parts

    def survey(self, files: list[File]) -> list[tuple[pa.Schema, int]]:
        return [(part.schema, range_rows(part)) for part in self.open(files)]

    def partition(
        self,
        task: tuple[list[File], list[Range | None], Path],
        *,
        schema: pa.Schema,
        constant: frozenset[str],
    ) -> int:
        files, labels, folder = task
        parts = list(map(with_stored_index, self.open(files), labels, strict=True))
        schema = described(schema, [part.schema for part in parts])
        # A cluster may run a task twice, so each attempt has a folder of its own.
        with partial_in(self.scratch) as attempt:
            rows, paths = self.write(
                joined(files, parts, schema), _sources(files, parts), attempt, silent, constant
            )
            for path in paths:
                path.replace(folder / path.name)
        return rows

    def write(
        self,
        rows: Rows,
        sources: Sources,
        target: Path,
        progress: Progress,
        constant: frozenset[str] = frozenset(),
    ) -> _Written:
        """`target` is the one file, or a folder. `constant` columns are in the names of folders."""
        footers = [footer for footer, _ in sources]
        try:
            require_one_calendar(rows, footers, self.data)
            layout = layout_for(
                rows, self.plan, footers, {*constant, *hive_values(self.data.absolute())}
            )
            layout = replace(layout, int96=any(keeps_int96(*source) for source in sources))
            with ThreadPoolExecutor(1) as pool:
                expected = pool.submit(fingerprint, rows)
                progress("Sorting and writing" if layout.order else "Writing", 0)
                declared = cast(rows, with_geometries(rows.schema, footers))
                if self.one_file:
                    layout.write(declared, Location.of(target))
                paths = [target] if self.one_file else layout.write_folder(declared, target)
            progress("Verifying", 0)
            verify_rows(paths, rows, expected.result(), self.data)
            for path in paths:
                verify_footer(path, sources, self.data)
                sync(path)
        except (
            pa.ArrowNotImplementedError,
            pa.ArrowInvalid,
            duckdb.NotImplementedException,
            duckdb.InvalidInputException,
        ) as error:
            raise UserError(
                f"Can't write and verify every column of {self.data} ({error}). Write a copy without that one first."
            ) from error
        return _Written(expected.result()["rows"], paths)


def _sources(files: list[File], parts: list[Rows]) -> Sources:
    return [
        (pq.read_metadata(file.path), part.schema)
        for file, part in zip(files, parts, strict=True)
        if file.format == "parquet"
    ]


def _make_folders(root: Path, folders: list[Path]) -> None:
    for folder in sorted({above for leaf in folders for above in (leaf, *leaf.parents)}):
        try:
            (root / folder).mkdir()
        except FileExistsError:
            raise UserError(
                f"The output's disk can't tell {folder} from a partition that differs only by "
                "case. Choose another disk, or write one file."
            ) from None


def _mapper(cluster: Setup, files: list[File], scratch: Path) -> Mapper:
    if not cluster.scheduler:
        return map
    client = connect(cluster)
    if not (all_see(client, files[0].path) and all_see(client, scratch)):
        raise UserError(
            "The workers can't see both folders. Put them on a file system that all of them mount at the same path."
        )
    return partial(spread, client)
