"""Writing files so that nobody ever sees half of one."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from ..units import format_bytes

# Engines add endings of their own to the name of a file that they write, as in `.wal`.
PARTIAL = re.compile(r"\.layoutbench-[0-9a-f]{12}\.partial")


def partial_name() -> str:
    """Hidden, like no user's file, and new at each call: process ids repeat in containers."""
    return f".layoutbench-{secrets.token_hex(6)}.partial"


@contextmanager
def partial_in(folder: Path) -> Iterator[Path]:
    """A free name, whose file or folder is deleted afterwards. What `tempfile` makes is private,
    and on Windows so is all that is moved out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / partial_name()
    try:
        yield partial
    finally:
        remove(partial)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the name `path` only if the block succeeds."""
    with partial_in(path.parent) as partial:
        yield partial
        partial.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")
        sync(partial)


def sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def commit(descriptor: int) -> None:
    """As a database does it. On macOS, `fsync` leaves the bytes in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_in(path: Path) -> list[Path]:
    """The file itself, or every file below the folder."""
    return [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file())


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in files_in(path))


def require_space(folder: Path, needed: int, purpose: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"The disk is too full: {purpose} needs about {format_bytes(needed)}, and "
            f"{format_bytes(free)} is free. Free some space (`layoutbench clean` deletes derived "
            "files), choose less data, or choose another disk, with --workspace or for `rewrite`'s OUT."
        )
