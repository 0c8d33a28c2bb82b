"""The current rows of a Delta Lake or Iceberg table, with deletes applied by its own library."""

import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import UserError, is_disk_full
from ...libraries import require_installed
from ...naming import cause_of
from ..dataset import Dataset, write_table
from .listing import File
from .table_logs import READABLE, log_files

IN_ORDER = {"datafusion.execution.target_partitions": "1"}


class Snapshot(ABC):
    kind: str
    schema: pa.Schema
    files: list[Path]  # that are live
    is_plain: bool  # whether those, read as a folder, give its rows

    def __init__(self, root: Path) -> None:
        self.root = root

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]: ...

    def staged(self, scratch: Path, batches: Iterable[pa.RecordBatch] | None = None) -> Dataset:
        """As a file, since the libraries promise no order, and sorting reads a table twice."""
        path = Path(tempfile.mkdtemp(dir=scratch), "rows.parquet")
        with self.explained():
            rows = self.batches() if batches is None else batches
            write_table(path, self.schema, (batch.cast(self.schema) for batch in rows))
        return Dataset(path, {}, verify=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """The libraries raise errors of every kind for what they don't support."""
        try:
            yield
        except Exception as error:
            if isinstance(error, UserError) or is_disk_full(error):
                raise
            raise UserError(
                f"Can't use {self.root}, {self.kind}: {cause_of(error)}. Export its current rows as Parquet "
                "with the tool that wrote it, and name that."
            ) from error


class DeltaSnapshot(Snapshot):
    kind = READABLE["delta"]

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        require_installed("deltalake", UserError)
        import deltalake

        with self.explained():
            self.table = deltalake.DeltaTable(root.resolve())
            self.schema = pa.schema(self.table.schema().to_arrow())
            self.keys = tuple(self.table.metadata().partition_columns)
            self.files = sorted(map(Path, self.table.file_uris()))
            renamed = "delta.columnMapping" in self.table.schema().to_json()
            self.is_plain = not (renamed or len(pa.table(self.table.deletion_vectors())))

    def batches(self) -> Iterator[pa.RecordBatch]:
        return iter(pa.RecordBatchReader.from_stream(self.table.scan(session_config=IN_ORDER)))


class IcebergSnapshot(Snapshot):
    kind = READABLE["iceberg"]

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        require_installed("pyiceberg", UserError)
        from pyiceberg.catalog.noop import NoopCatalog
        from pyiceberg.io.pyarrow import PyArrowFileIO, schema_to_pyarrow
        from pyiceberg.serializers import FromInputFile
        from pyiceberg.table import StaticTable

        from .iceberg_io import MovedFiles

        (current,) = (str(path.resolve()) for path in log_files(root, "iceberg"))
        with self.explained():
            metadata = FromInputFile.table_metadata(PyArrowFileIO().new_input(current))
            io = MovedFiles.of(metadata.location, root)
            self.table = StaticTable(("t",), metadata, current, io, NoopCatalog("none"))
            self.schema = schema_to_pyarrow(metadata.schema(), include_field_ids=False)
            tasks = sorted(self.table.scan().plan_files(), key=lambda task: task.file.file_path)
            self.files = [io.path_of(task.file.file_path) for task in tasks]
        self.is_plain = len(metadata.schemas) == 1 and not any(t.delete_files for t in tasks)
        self.partitions: dict[tuple[int, Any], list[Any]] = defaultdict(list)
        for task in tasks:
            self.partitions[task.file.spec_id, task.file.partition].append(task)

    def batches(self) -> Iterator[pa.RecordBatch]:
        for tasks in self.partitions.values():
            yield from self.batches_of(tasks)

    def batches_of(self, tasks: list[Any]) -> Iterator[pa.RecordBatch]:
        """A file at a time, or pyiceberg would hold them all."""
        from pyiceberg.expressions import AlwaysTrue
        from pyiceberg.io.pyarrow import ArrowScan

        scan = ArrowScan(self.table.metadata, self.table.io, self.table.schema(), AlwaysTrue())
        for task in tasks:
            yield from scan.to_record_batches([task])

    def staged_partitions(self, scratch: Path) -> list[Dataset]:
        return [self.staged(scratch, self.batches_of(tasks)) for tasks in self.partitions.values()]


def open_snapshot(file: File) -> Snapshot:
    return (DeltaSnapshot if file.format == "delta" else IcebergSnapshot)(file.path)


def snapshot_of(files: list[File]) -> Snapshot | None:
    return open_snapshot(files[0]) if files and files[0].format in READABLE else None
