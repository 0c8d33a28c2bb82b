"""What a folder of Parquet files is made of, from their names and footers."""

import logging
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from ..data.intake.listing import File, list_files
from ..data.intake.parquet_file import open_parquet
from ..data.intake.table_logs import READABLE
from ..errors import UserError
from ..naming import shell_command
from ..units import format_bytes, format_ratio
from .remarks import Remark, as_argument
from .tables import Table

SMALL_FILE_BYTES, FILES_TO_A_PARTITION = 16_000_000, 2
SKEW = 10  # times the median partition's rows
MANY_PARTITIONS, SMALL_PARTITION_BYTES = 50, 1_000_000
log = logging.getLogger("layoutbench")


@dataclass(frozen=True)
class Partition:
    name: str
    files: int
    row_groups: int
    rows: int
    bytes: int


@dataclass(frozen=True)
class FolderPruning:
    """What names and statistics leave."""

    filter: str
    partitions: int
    files: int
    row_groups: int
    bytes_left: int


@dataclass(frozen=True)
class FolderInspection:
    folder: str
    keys: list[str]
    partitions: list[Partition]
    file_bytes: list[int]
    rows: int
    schema: dict[str, dict[str, int]]  # for each column, how many files give it each type
    int96: list[str]
    where: FolderPruning | None

    @property
    def drift(self) -> dict[str, str]:
        """The columns that files disagree on, or that some lack."""
        every = len(self.file_bytes)
        counts = {
            n: found | {"missing": every - sum(found.values())} for n, found in self.schema.items()
        }
        return {
            name: ", ".join(f"{kind} in {count:,}" for kind, count in found.items() if count)
            for name, found in counts.items()
            if every not in found.values()
        }


def inspect_folder(path: Path, where: str | None) -> FolderInspection:
    if (files := list_files(path))[0].format in READABLE:
        files = _live_files(files[0])
    if others := [file for file in files if file.format != "parquet"]:
        raise UserError(
            f"{others[0].path} is no Parquet file. Convert the folder with `layoutbench rewrite`."
        )
    footers, sizes = [], [file.path.stat().st_size for file in files]
    schema: dict[str, Counter[str]] = defaultdict(Counter)
    by_folder = defaultdict(list)
    for file, size in zip(files, sizes, strict=True):
        with open_parquet(file.path) as parquet:
            footers.append(footer := parquet.metadata)
            for field in parquet.schema_arrow:
                schema[field.name][str(field.type)] += 1
        by_folder[file.folder.as_posix()].append((1, footer.num_row_groups, footer.num_rows, size))
    int96 = (
        leaf.path for footer in footers for leaf in footer.schema if leaf.physical_type == "INT96"
    )
    return FolderInspection(
        folder=path.resolve().name,
        keys=list(dict.fromkeys(key for file in files for key in file.partition)),
        partitions=[
            Partition(name, *map(sum, zip(*found, strict=True)))
            for name, found in by_folder.items()
        ],
        file_bytes=sizes,
        rows=sum(footer.num_rows for footer in footers),
        schema={name: dict(kinds) for name, kinds in schema.items()},
        int96=list(dict.fromkeys(int96)),
        where=None if where is None else _prune(where, files, footers),
    )


def overview(folder: FolderInspection) -> list[str]:
    sizes, groups = folder.file_bytes, sum(partition.row_groups for partition in folder.partitions)
    least, median, most = map(format_bytes, (min(sizes), statistics.median_low(sizes), max(sizes)))
    lines = [
        f"{format_bytes(sum(sizes))}, {folder.rows:,} rows, {len(sizes):,} files, {groups:,} row groups",
        f"Files run from {least} to {most}, and the median has {median}",
    ]
    if folder.keys:
        lines.append(
            f"{len(folder.partitions):,} partitions by {', '.join(folder.keys)}. The largest has "
            f"{format_ratio(_skew(folder))} the rows of the median"
        )
    return lines


def where_summary(folder: FolderInspection) -> str:
    assert folder.where
    left, groups = folder.where, sum(partition.row_groups for partition in folder.partitions)
    return (
        f"Names and statistics leave {left.partitions:,} of {len(folder.partitions):,} partitions, "
        f"{left.files:,} of {len(folder.file_bytes):,} files and {left.row_groups:,} of {groups:,} row groups: "
        f"{format_bytes(left.bytes_left)} to read."
    )


def tables(folder: FolderInspection, most_rows: int) -> list[Table]:
    largest = sorted(folder.partitions, key=lambda partition: -partition.bytes)
    rows = [
        [p.name, f"{p.rows:,}", format_bytes(p.bytes), f"{p.files:,}", f"{p.row_groups:,}"]
        for p in largest
    ]
    title = "Partitions, largest first"
    if len(rows) > most_rows:
        title += f" ({most_rows} of {len(rows):,})"
    headings = ["Folder", "Rows", "Size", "Files", "Groups"]
    found = [Table(title, headings, rows[:most_rows], numeric=(1, 2, 3, 4))]
    drift = Table(
        "Columns on which the files differ",
        ["Column", "Files"],
        list(map(list, folder.drift.items())),
    )
    return [*found, drift] if drift.rows else found


def remarks(folder: FolderInspection, path: Path) -> Iterator[Remark]:
    data = as_argument(path)
    beside = path.parent if path.name == folder.folder else path / ".."
    rewrite = shell_command(
        ["layoutbench", "rewrite", data, as_argument(beside / f"{folder.folder}-2")]
    )
    advise = shell_command(["layoutbench", "advise", data])
    sizes, count = folder.file_bytes, len(folder.partitions)
    median = statistics.median_low(sizes)
    if len(sizes) >= FILES_TO_A_PARTITION * count and median < SMALL_FILE_BYTES:
        yield Remark(
            f"Files are small: the median has {format_bytes(median)}. Each costs a query a footer, and on S3 a "
            "request. To make one for each partition:",
            rewrite,
        )
    if folder.int96:
        yield Remark(
            f"The times in {', '.join(folder.int96)} are INT96, which has no statistics. To write them as INT64:",
            rewrite,
        )
    if folder.drift:
        yield Remark(
            "The files' columns differ, and many readers go by the first file alone. To give them one schema:",
            rewrite,
        )
    partition_bytes = statistics.median_low(partition.bytes for partition in folder.partitions)
    small = partition_bytes < SMALL_PARTITION_BYTES
    if (count > MANY_PARTITIONS and small) or _skew(folder) > SKEW:
        yield Remark(
            f"Partitions are {'small' if small else 'uneven'}. To time other partitions:", advise
        )


def _live_files(root: File) -> list[File]:
    from ..data.intake.snapshots import open_snapshot  # late: it imports the table's library

    table = open_snapshot(root)
    if not table.files:
        raise UserError(f"{root.path} has no live file. Check what wrote it.")
    if not table.is_plain:
        log.warning(
            "These are the live files as they are stored, with any deleted rows and old names of columns."
        )
    folders = (path.parent.relative_to(root.path.resolve()) for path in table.files)
    return [File(p, "parquet", f) for p, f in zip(table.files, folders, strict=True)]


def _skew(folder: FolderInspection) -> float:
    rows = [partition.rows for partition in folder.partitions]
    return max(rows) / max(statistics.median_high(rows), 1)


def _prune(text: str, files: Sequence[File], footers: Sequence[pq.FileMetaData]) -> FolderPruning:
    # Late: the SQL parser and DuckDB take a while to import.
    from ..data.intake.table import partition_values
    from ..parquet.filter_parser import parse_filter
    from ..parquet.pruning import groups_left_by

    left = groups_left_by(parse_filter(text), footers, partition_values(files))
    kept = [file for file, numbers in zip(files, left, strict=True) if numbers]
    groups = [
        footer.row_group(n) for footer, numbers in zip(footers, left, strict=True) for n in numbers
    ]
    size = sum(
        group.column(n).total_compressed_size for group in groups for n in range(group.num_columns)
    )
    return FolderPruning(text, len({file.folder for file in kept}), len(kept), len(groups), size)
