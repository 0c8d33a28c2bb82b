"""Writing a folder, in the input's partitions or in the plan's. Both return the number of rows."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..data.batches import Stream
from ..data.intake.listing import File
from ..data.intake.metadata import described
from ..data.intake.pandas_index import Range, labels_to_store, range_rows, with_stored_index
from ..data.intake.table import joined, joint_schema
from ..data.unify import turned_to_text
from ..errors import UserError
from ..layouts.partitions import split
from ..progress import Progress
from ..storage.files import partial_in
from .fitting import partition_keys
from .job import Job, sources_of
from .verify import require_one_type, verify_folder

# Like `map`, here or on a cluster.
Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


class _Partition(NamedTuple):
    files: list[File]
    labels: list[Range | None]  # for each file, the pandas index to store in a column
    target: Path


def repartition(
    job: Job, files: list[File], names: Sequence[str], target: Path, progress: Progress
) -> int:
    """Each file is verified against its partition, and then the folder against the input."""
    progress("Reading the table", 0)
    rows, sources = job.whole(files)
    if not (keys := partition_keys(names, rows.schema)):
        return job.write(rows, sources, target, progress).rows
    parts = dict(split(rows, keys, job.scratch))
    _make_folders(target, parts)
    written = []
    for done, (folder, part) in enumerate(parts.items()):
        progress("Rewriting partitions", done / len(parts))
        paths = job.write(part, sources, target / folder, constant=frozenset(keys)).paths
        written += [File(path, "parquet", folder) for path in paths]
    progress("Verifying", 0)
    return verify_folder(written, rows, job.data)


def keep_partitions(
    job: Job, files: list[File], target: Path, progress: Progress, each: Mapper
) -> int:
    """In two passes: one finds the schema that all partitions get, and one writes them."""
    by_folder = defaultdict(list)
    for file in files:  # the folders' names stay, so their values don't join the rows
        by_folder[file.folder].append(replace(file, path=file.path.absolute(), folder=Path()))
    _make_folders(target, by_folder)

    progress("Reading the partitions' types", 0)
    inputs = list(itertools.chain.from_iterable(by_folder.values()))
    surveys = each(partial(_survey, job), list(by_folder.values()))
    as_read, counts = zip(*itertools.chain.from_iterable(surveys), strict=True)
    labels = dict(zip(inputs, labels_to_store(as_read, counts), strict=True))
    schemas = list(map(_with_index_column, as_read, labels.values(), strict=True))
    schema = joint_schema(inputs, schemas, job.csv)
    require_one_type(inputs, schemas, schema)

    # What is text in one partition's CSV must be read as text in all, or 1.10 would become 1.1.
    texts = {name for own in schemas for name in turned_to_text(own, schema)}
    job = replace(job, csv=replace(job.csv, text=(*job.csv.text, *texts)))
    keys = frozenset(key for file in files for key in file.partition)
    partitions = [
        _Partition(held, [labels[file] for file in held], target / folder)
        for folder, held in by_folder.items()
    ]
    rows = 0
    for done, count in enumerate(each(partial(_write, job, schema, keys), partitions), 1):
        progress("Rewriting partitions", done / len(partitions))
        rows += count
    return rows


def _survey(job: Job, files: list[File]) -> list[tuple[pa.Schema, int]]:
    return [(part.schema, range_rows(part)) for part in job.open(files)]


def _with_index_column(schema: pa.Schema, labels: Range | None) -> pa.Schema:
    no_rows = Stream(schema, lambda _: ())
    return with_stored_index(no_rows, labels).schema


def _write(job: Job, schema: pa.Schema, keys: frozenset[str], partition: _Partition) -> int:
    files = partition.files
    parts = list(map(with_stored_index, job.open(files), partition.labels, strict=True))
    rows = joined(files, parts, described(schema, [part.schema for part in parts]))
    # A cluster may run a task twice, so each attempt has a folder of its own.
    with partial_in(job.scratch) as attempt:
        written = job.write(rows, sources_of(files, parts), attempt, constant=keys)
        for path in written.paths:
            path.replace(partition.target / path.name)
    return written.rows


def _make_folders(root: Path, folders: Iterable[Path]) -> None:
    for folder in sorted({above for leaf in folders for above in (leaf, *leaf.parents)}):
        try:
            (root / folder).mkdir()
        except FileExistsError:
            raise UserError(
                f"The output's disk can't tell {folder} from a partition that differs only by "
                "case. Choose another disk, or write one file."
            ) from None
