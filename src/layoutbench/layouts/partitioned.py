"""A table as files that a cluster's workers write: in the workspace, or in object storage."""

import itertools
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.fs
import pyarrow.parquet as pq

from ..cluster import s3
from ..cluster.client import all_see, connect, spread
from ..data.dataset import Dataset
from ..errors import UserError
from ..files import remove
from ..naming import short_hash
from .layout import Layout
from .parquet import Parquet
from .text import Csv

Place = tuple[pyarrow.fs.FileSystem, str]


@dataclass(frozen=True)
class Partitioned(Layout):
    """Equal runs of rows, in the source's order."""

    part: Csv | Parquet
    partitions: int = 16

    @property
    def library(self) -> str:
        return "dask"

    @property
    def names(self) -> list[str]:
        return [f"{number:04}{self.part.suffix}" for number in range(self.partitions)]

    def file_name(self, dataset: Dataset) -> str:
        """With object storage, the workspace holds only an empty folder of this name."""
        storage = dataset.cluster.storage
        return (
            f"{short_hash(storage)}-{super().file_name(dataset)}"
            if storage
            else super().file_name(dataset)
        )

    def store(self, dataset: Dataset) -> Path:
        path = dataset.derived_path(self.file_name(dataset))
        if dataset.cluster.storage and dataset.verify:
            with s3.explained(dataset.cluster.storage):
                if not all(
                    file.is_file for file in self.files(path, dataset).get_file_info(self.names)
                ):
                    remove(path)
        return super().store(dataset)

    def files(self, path: Path, dataset: Dataset) -> pyarrow.fs.FileSystem:
        """A file system that holds just `names`."""
        if not dataset.cluster.storage:
            return pyarrow.fs.SubTreeFileSystem(str(path), pyarrow.fs.LocalFileSystem())
        filesystem, folder = s3.open_url(own_folder(dataset))
        return pyarrow.fs.SubTreeFileSystem(f"{folder}/{self.file_name(dataset)}", filesystem)

    def write(self, path: Path, dataset: Dataset) -> None:
        path.mkdir()
        client, cuts = (
            connect(dataset.cluster),
            [dataset.rows * n // self.partitions for n in range(self.partitions + 1)],
        )
        source: Place = pyarrow.fs.LocalFileSystem(), str(dataset.path)
        if not all_see(client, dataset.path):
            source = _uploaded(dataset)
        write = partial(_write_partition, self.part, source, self.files(path, dataset))
        list(spread(client, write, list(zip(self.names, itertools.pairwise(cuts), strict=True))))


def own_folder(dataset: Dataset) -> str:
    """All that we write goes below it. It is noted first, so that `clean` always finds it."""
    storage = dataset.cluster.storage
    assert storage
    return dataset.remember(
        f"storage-{short_hash(storage)}",
        lambda: f"{storage.rstrip('/')}/layoutbench-{uuid.uuid4().hex}",
    )


def require_reach(dataset: Dataset) -> None:
    if dataset.cluster.storage:
        s3.require_writable(own_folder(dataset))
    elif not all_see(connect(dataset.cluster), dataset.path):
        raise UserError(
            "The workers can't see this workspace. Put it on a shared file system, or give --storage s3://BUCKET/PREFIX."
        )


def _uploaded(dataset: Dataset) -> Place:
    """The prepared table, compressed and once, for workers that can't see it here."""
    filesystem, folder = s3.open_url(own_folder(dataset))
    target = f"{folder}/{dataset.path.name}"
    if filesystem.get_file_info(target).size != dataset.path.stat().st_size:
        pyarrow.fs.copy_files(str(dataset.path), target, destination_filesystem=filesystem)
    return filesystem, target


def _write_partition(
    part: Csv | Parquet,
    source: Place,
    target: pyarrow.fs.FileSystem,
    task: tuple[str, tuple[int, int]],
) -> None:
    """On a worker."""
    name, (start, end) = task
    with (
        pq.ParquetFile(source[1], filesystem=source[0]) as file,
        target.open_output_stream(name) as sink,
    ):

        def batches() -> Iterator[pa.RecordBatch]:
            first = 0
            for group in range(file.num_row_groups):
                rows = file.metadata.row_group(group).num_rows
                if first < end and first + rows > start:
                    skip = max(start - first, 0)
                    yield from (
                        file.read_row_group(group).slice(skip, end - first - skip).to_batches()
                    )
                first += rows

        part.write_batches(sink, file.schema_arrow, batches())
