"""How the user's table is stored now, as far as timing it and its candidates goes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.intake.listing import File
from ..data.intake.parquet_file import keeps_int96, read_parquet
from ..data.intake.snapshots import DeltaSnapshot, IcebergSnapshot, Snapshot, snapshot_of
from ..data.sources import Source, UserTable
from ..layouts.layout import Stored
from ..storage.files import size_of
from ..storage.location import Location

AS_IT_IS = "your table as it is"
NUMBERED = "Iceberg’s partitions"  # stands for a key, since they are transforms of columns


@dataclass(frozen=True)
class Folder:
    """Whether the input is a folder, and how it is partitioned."""

    exists: bool = False  # and its candidates are folders too
    keys: tuple[str, ...] = ()
    stored_keys: tuple[str, ...] = ()  # that its files hold too
    parts: dict[Path, Dataset] = field(default_factory=dict)  # if no column tells them
    has_log: bool = False


@dataclass(frozen=True)
class OwnFiles:
    label: str
    stored: Stored
    bytes: int


def survey(source: Source, dataset: Dataset, scratch: Path) -> tuple[Folder, OwnFiles | None]:
    """The user's own files are timed where every engine has a reader for them."""
    if not isinstance(source.origin, UserTable):
        prepared = Stored("parquet", Location.of(dataset.path))
        return Folder(), OwnFiles("the prepared table", prepared, size_of(dataset.path))
    root, files = source.origin.path, source.origin.files
    whole = source.options.rows != dataset.rows
    if snapshot := snapshot_of(files):
        folder = _of_snapshot(snapshot, scratch, whole)
        if not (
            whole
            and snapshot.is_plain
            and all(p.is_relative_to(root.resolve()) for p in snapshot.files)
        ):
            return folder, None
        return folder, _own(
            root.resolve(), snapshot.files, "parquet", () if folder.parts else folder.keys
        )
    kind, *others = {file.format for file in files}
    keys = tuple(dict.fromkeys(key for file in files for key in file.partition))
    readable = whole and not others and kind in ("parquet", "csv")
    return _of_files(files, dataset) if root.is_dir() else Folder(), _own(
        root, [f.path for f in files], kind, keys
    ) if readable else None


def is_plain_parquet(source: Source, folder: Folder) -> bool:
    """One file, or a folder in Hive's manner."""
    if not isinstance(origin := source.origin, UserTable):
        return True
    return {f.format for f in origin.files} == {"parquet"} and folder.exists == origin.path.is_dir()


def has_lasting_int96(source: Source) -> bool:
    files = source.origin.files if isinstance(source.origin, UserTable) else []
    paths = [file.path for file in files if file.format == "parquet"][:1]
    return any(keeps_int96(pq.read_metadata(path), read_parquet(path).schema) for path in paths)


def _own(root: Path, paths: Sequence[Path], kind: str, keys: tuple[str, ...]) -> OwnFiles:
    stored = Stored(kind, Location.of(paths[0]), typed=False)
    if keys or paths[1:]:
        names = tuple(str(path.relative_to(root)) for path in paths)
        stored = Stored(kind, Location.of(root), True, names, keys, typed=False)
    return OwnFiles(AS_IT_IS, stored, sum(map(size_of, paths)))


def _of_files(files: list[File], dataset: Dataset) -> Folder:
    """A folder that isn't wholly in Hive's manner has no partitions to keep, and becomes one file."""
    shapes = {(tuple(file.partition), len(file.folder.parts)) for file in files}
    keys, depth = shapes.pop() if len(shapes) == 1 else ((), 0)
    if len(keys) != depth or not set(keys) < set(dataset.schema.names):
        return Folder()
    own = pq.read_schema(files[0].path).names if keys and files[0].format == "parquet" else []
    return Folder(True, keys, tuple(key for key in keys if key in own))


def _of_snapshot(snapshot: Snapshot, scratch: Path, whole: bool) -> Folder:
    if isinstance(snapshot, IcebergSnapshot) and whole and len(snapshot.partitions) > 1:
        parts = {
            Path(str(n)): part
            for n, part in enumerate(snapshot.staged_partitions(scratch))
            if part.rows
        }
        return Folder(True, (NUMBERED,), parts=parts, has_log=True)
    return Folder(True, snapshot.keys if isinstance(snapshot, DeltaSnapshot) else (), has_log=True)
