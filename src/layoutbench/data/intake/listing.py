"""Which files make up a user's table, and what each is."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from ...errors import UserError

Format = Literal["parquet", "orc", "feather", "csv", "jsonl"]
MAX_FILES = 100_000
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
    path: Path
    format: Format
    folder: Path = Path()  # below the folder that was named

    @property
    def partition(self) -> dict[str, str | None]:
        """The values that Hive's folder names give to all its rows."""
        pairs = (name.split("=", 1) for name in self.folder.parts if "=" in name[1:])
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in pairs
        }


def list_files(path: Path) -> list[File]:
    try:
        return _in_folder(path) if path.is_dir() else [_named_file(path)]
    except OSError as error:
        raise UserError(f"Can't open {error.filename}: {error.strerror}. Check it.") from error


def checksum(files: list[File]) -> str:
    """Of all that decides the table's rows. Renaming a file doesn't change it."""

    def describe(file: File) -> str:
        try:
            with file.path.open("rb") as stream:
                return f"{file.format} {file.partition} {hashlib.file_digest(stream, 'sha256').hexdigest()}"
        except OSError as error:
            raise UserError(f"Can't read {file.path}: {error.strerror}. Check it.") from error

    with ThreadPoolExecutor(4) as pool:
        return hashlib.sha256(ascii(list(pool.map(describe, files))).encode()).hexdigest()[:12]


def _named_file(path: Path) -> File:
    if not path.is_file():
        raise UserError(f"{path} is a pipe or a device, and is read only once. Save it to a file.")
    head = _head(path)
    if not head:
        raise UserError(f"{path} is empty. Check what wrote it.")
    for signature, what in UNREADABLE.items():
        if head.startswith(signature):
            raise UserError(f"{path} is {what}, and name that.")
    return File(path, _format(path) or VAGUE_SUFFIXES.get(_suffix(path), "csv"))


def _in_folder(root: Path) -> list[File]:
    if (root / "_delta_log").is_dir() or any(root.glob("metadata/*.metadata.json")):
        raise UserError(
            f"{root} is a Delta Lake or Iceberg table, whose folder also holds deleted rows. "
            "Export its current rows as Parquet, and name that."
        )
    paths = []
    for path in _visible(root):
        paths.append(path)
        if len(paths) > MAX_FILES:
            raise UserError(f"{root} holds over {MAX_FILES:,} files. Name one of its folders.")
    formats = {path: found for path in paths if path.name[0] != "_" and (found := _format(path))}
    formats = formats or {
        p: f for p in paths if p.name[0] != "_" and (f := VAGUE_SUFFIXES.get(_suffix(p)))
    }
    if not formats:
        raise UserError(f"{root} holds no Parquet, CSV, JSON Lines, Feather or ORC file. Check it.")
    if others := [str(path.relative_to(root)) for path in paths if path not in formats]:
        log.warning(
            f"Left out, as they are no tables or start with _: {', '.join(others[:5])}{'…' * (len(others) > 5)}"
        )
    return [File(path, found, path.parent.relative_to(root)) for path, found in formats.items()]


def _visible(folder: Path) -> Iterator[Path]:
    """As in Spark, a leading dot or underscore marks what isn't data, and so does emptiness."""
    for name in sorted(os.listdir(folder)):  # noqa: PTH208
        path = folder / name
        if name.startswith(".") or (
            name.startswith("_") and "=" not in name and _suffix(path) not in SUFFIXES
        ):
            continue
        if path.is_dir():
            yield from _visible(path)
        elif path.stat().st_size:
            yield path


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
