"""Derived files: built once, published whole, and rebuilt if damaged."""

import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from ..storage.files import atomic, files_in, remove, sync, write_text


def derived(
    path: Path, build: Callable[[Path], object], *, verify: bool, movable: bool = True
) -> Path:
    """Return `path`, after calling `build` to write it unless it is there and intact.

    What holds its own path can't be moved, and is built in place. Nothing counts without a stamp.
    """
    if not is_intact(path, verify=verify):
        discard(path)
        with atomic(path) if movable else nullcontext(path) as partial:
            build(partial)
            for file in files_in(partial):
                sync(file)  # now, and not in the background while something is timed
        write_text(_stamp(path), f"{_size_and_time(path)} {_checksum(path)}")
    return path


def discard(path: Path) -> None:
    remove(_stamp(path))
    remove(path)


def is_intact(path: Path, *, verify: bool) -> bool:
    """Without `verify`, a file whose size and time haven't changed isn't read."""
    if not (path.exists() and _stamp(path).exists()):
        return False
    stamped, _, checksum = _stamp(path).read_text(errors="replace").partition(" ")
    return (not verify and stamped == _size_and_time(path)) or checksum == _checksum(path)


def _stamp(path: Path) -> Path:
    return path.with_name(path.name + ".stamp")


def _size_and_time(path: Path) -> str:
    stats = [file.stat() for file in files_in(path)]
    return f"{sum(s.st_size for s in stats)}@{sum(s.st_mtime_ns for s in stats)}"


def _checksum(path: Path) -> str:
    crc = 0
    for file in files_in(path):
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                crc = zlib.crc32(block, crc)
    return f"{crc:08x}"
