"""Which files make up a user's table, and what each is."""

import hashlib
import itertools
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from ...errors import UserError
from .table_logs import READABLE, log_files, names_on_disk, require_no_log, table_format

Format = Literal["parquet", "orc", "feather", "csv", "jsonl", "delta", "iceberg"]
MAX_FILES = 100_000
NAMED_FILES = 5
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
COMPRESSED = (".gz", ".zst", ".bz2", ".xz", ".lz4")
SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], "feather"),
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".orc": "orc",
}
# In a folder, these are notes and metadata unless there is nothing else.
VAGUE_SUFFIXES: dict[str, Format] = {".json": "jsonl", ".txt": "csv"}
SIGNATURES: dict[bytes, Format] = {
    **dict.fromkeys([b"PAR1", b"PARE"], "parquet"),
    b"ARROW1": "feather",
    b"ORC": "orc",
}
UNREADABLE = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "a workbook. Save it as CSV",
    b"Obj\x01": "an Avro file. Convert it to Parquet",
    b"SQLite format 3": "a SQLite database. Export its table as CSV or Parquet",
}
log = logging.getLogger("layoutbench")


@dataclass(frozen=True)
class File:
    """Or the root of a table with a log, which stands for its live files."""

    path: Path
    format: Format
    folder: Path = Path()  # below the folder that was named

    @property
    def partition(self) -> dict[str, str | None]:
        """The values that Hive's folder names give to all its rows."""
        return hive_values(self.folder)


def list_files(path: Path) -> list[File]:
    try:
        if kind := table_format(path, names_on_disk):
            return [File(path, kind)]
        return _in_folder(path) if path.is_dir() else [_named_file(path)]
    except OSError as error:
        raise UserError(f"Can't open {error.filename}: {error.strerror}. Check it.") from error


def checksum(files: list[File]) -> str:
    """Of all that decides the table's rows. Renaming a file doesn't change it."""

    def describe(file: File) -> str:
        try:
            paths = log_files(file.path, file.format) if file.format in READABLE else [file.path]
            return f"{file.format} {file.partition} {' '.join(map(_digest, paths))}"
        except OSError as error:
            raise UserError(f"Can't read {file.path}: {error.strerror}. Check it.") from error

    with ThreadPoolExecutor(4) as pool:
        return hashlib.sha256(ascii(list(pool.map(describe, files))).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _named_file(path: Path) -> File:
    if not path.is_file():
        raise UserError(f"{path} is a pipe or a device, and is read only once. Save it to a file.")
    require_no_log(path, path.resolve().parents, names_on_disk)
    head = _head(path)
    if not head:
        raise UserError(f"{path} is empty. Check what wrote it.")
    for signature, what in UNREADABLE.items():
        if head.startswith(signature):
            raise UserError(f"{path} is {what}, and name that.")
    return File(path, _format(path) or VAGUE_SUFFIXES.get(_suffix(path), "csv"))


def _in_folder(root: Path) -> list[File]:
    paths = list(itertools.islice(_visible(root, set(), ()), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise UserError(f"{root} holds over {MAX_FILES:,} files. Name one of its folders.")
    paths = _each_once(root, paths)
    unmarked = [path for path in paths if not path.name.startswith("_")]
    formats = {path: found for path in unmarked if (found := _format(path))}
    if not formats:
        formats = {path: found for path in unmarked if (found := VAGUE_SUFFIXES.get(_suffix(path)))}
    if not formats:
        raise UserError(f"{root} holds no Parquet, CSV, JSON Lines, Feather or ORC file. Check it.")
    if others := [path for path in paths if path not in formats]:
        log.warning(f"Left out, as they are no tables or start with _: {_some(root, others)}")
    return [File(path, found, path.parent.relative_to(root)) for path, found in formats.items()]


def _visible(path: Path, checked: set[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    """As in Spark, a leading dot or underscore marks what isn't data, and so does emptiness."""
    real = path.resolve()
    folders = {*real.parents, *([real] if real.is_dir() else [])} - checked
    require_no_log(path, folders, names_on_disk)
    checked |= folders
    if not real.is_dir():
        if real.stat().st_size:
            yield path
    elif real not in above:  # or a link has led back
        for name in sorted(os.listdir(path)):  # noqa: PTH208
            marked = name.startswith("_") and "=" not in name
            if not (name.startswith(".") or (marked and _suffix(Path(name)) not in SUFFIXES)):
                yield from _visible(path / name, checked, (*above, real))


def _each_once(root: Path, paths: list[Path]) -> list[Path]:
    """A link such as `latest` is another name for rows that are there already."""
    real_root, names = root.resolve(), defaultdict(list)

    def is_direct(path: Path) -> bool:
        return real_root / path.relative_to(root) == path.resolve()

    for path in paths:
        names[path.resolve()].append(path)
    kept = set()
    for found in names.values():
        first, *others = (
            [path for path in found if is_direct(path)]
            or [path for path in found if is_direct(path.parent)]
            or found
        )
        for other in others:
            if hive_values(first.parent) != hive_values(other.parent):
                raise UserError(
                    f"{first} and {other} are links to one file, whose rows may be meant for one "
                    "partition or for both. Remove a link, or put a copy in its place."
                )
        kept.add(first)
    if again := [path for path in paths if path not in kept]:
        log.warning(f"Left out, as they are links to files that are read: {_some(root, again)}")
    return [path for path in paths if path in kept]


def _some(root: Path, paths: list[Path]) -> str:
    names = [str(path.relative_to(root)) for path in paths[:NAMED_FILES]]
    return ", ".join(names) + ("…" if len(paths) > NAMED_FILES else "")


def hive_values(folder: Path) -> dict[str, str | None]:
    """From names such as month=4."""
    pairs = (name.split("=", 1) for name in folder.parts if "=" in name[1:])
    return {unquote(key): None if value == NO_VALUE else unquote(value) for key, value in pairs}


def _format(path: Path) -> Format | None:
    """Hive's files have no suffix."""
    if found := SUFFIXES.get(_suffix(path)):
        return found
    if _suffix(path) in VAGUE_SUFFIXES:
        return None
    head = _head(path)
    if re.match(rb"ORC\w{2}", head):  # a header such as ORCID
        return None
    return next((found for start, found in SIGNATURES.items() if head.startswith(start)), None)


def _suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)
