"""A table as files that a cluster's workers write: in the workspace, or in object storage."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from ..cluster.client import all_see, connect, spread
from ..data.batches import Stream
from ..data.dataset import Dataset
from ..errors import UserError
from ..naming import short_hash
from ..storage import s3
from ..storage.files import remove
from ..storage.location import Location
from .layout import Layout, Stored
from .parquet import Parquet
from .text import Csv
from .uploads import own_folder, upload


@dataclass(frozen=True)
class Partitioned(Layout):
    """Equal runs of rows, in the source's order. With object storage, the workspace holds only an
    empty folder in their place."""

    part: Csv | Parquet
    partitions: int = 16

    @property
    def format(self) -> str:
        return self.part.format

    library = "dask"

    def at(self, location: Location) -> Stored:
        names = tuple(f"{number:04}{self.part.suffix}" for number in range(self.partitions))
        return Stored(self.format, location, is_folder=True, files=names)

    def file_name(self, dataset: Dataset) -> str:
        return f"{short_hash(dataset.cluster.storage)}-{super().file_name(dataset)}"

    def store(self, dataset: Dataset) -> Stored:
        if not (remote := self._remote(dataset)):
            return super().store(dataset)
        if dataset.verify:
            with s3.explained(remote.location.url):
                filesystem, folder = remote.location.resolve()
                found = filesystem.get_file_info([f"{folder}/{name}" for name in remote.files])
            if not all(file.is_file for file in found):
                remove(dataset.derived_path(self.file_name(dataset)))
        super().store(dataset)
        return remote

    def write(self, dataset: Dataset, to: Location) -> None:
        to.path.mkdir()
        client, stored = connect(dataset.cluster), self._remote(dataset) or self.at(to)
        source = Location.of(dataset.path) if all_see(client, dataset.path) else _uploaded(dataset)
        cuts = [dataset.rows * n // self.partitions for n in range(self.partitions + 1)]
        tasks = zip(map(Location, stored.sources), itertools.pairwise(cuts), strict=True)
        list(spread(client, partial(_write_run, self.part, source), list(tasks)))

    def _remote(self, dataset: Dataset) -> Stored | None:
        if not (storage := dataset.cluster.storage):
            return None
        return self.at(Location(own_folder(dataset, storage)) / self.file_name(dataset))


def require_reach(dataset: Dataset) -> None:
    if storage := dataset.cluster.storage:
        s3.require_writable(own_folder(dataset, storage))
    elif not all_see(connect(dataset.cluster), dataset.path):
        raise UserError(
            "The workers can't see this workspace. Put it on a shared file system, or give --storage s3://BUCKET/PREFIX."
        )


def _uploaded(dataset: Dataset) -> Location:
    """The prepared table, compressed and once, for workers that can't see it here."""
    assert dataset.cluster.storage
    folder = Location(own_folder(dataset, dataset.cluster.storage))
    upload(table := Stored("parquet", Location.of(dataset.path)), folder)
    return table.copied_to(folder).location


def _write_run(
    part: Csv | Parquet, source: Location, task: tuple[Location, tuple[int, int]]
) -> None:
    """On a worker."""
    to, (start, end) = task

    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        first = 0
        for group in range(file.num_row_groups):
            rows = file.metadata.row_group(group).num_rows
            if first < end and first + rows > start:
                yield from file.read_row_group(group)[
                    max(start - first, 0) : end - first
                ].to_batches()
            first += rows

    with source.open_parquet() as file:
        part.write(Stream(file.schema_arrow, batches), to)
