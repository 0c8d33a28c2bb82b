"""Emptying the operating system's cache of a file, without root, and proving it."""

import ctypes
import math
import mmap
import os
import sys
from pathlib import Path

from ..errors import Unsupported
from ..storage.files import files_in


def evict(path: Path) -> None:
    if sys.platform != "linux":
        raise Unsupported("Only Linux lets a user empty the page cache of one file")
    for file in files_in(path):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())  # changed pages can't be dropped
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if cached_share(file) > 0:
            raise Unsupported("The file stays in memory after eviction, as it does on tmpfs")


def cached_share(file: Path) -> float:
    size = file.stat().st_size
    pages = (ctypes.c_ubyte * math.ceil(size / mmap.PAGESIZE))()
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY) as view:
        address = ctypes.addressof(ctypes.c_char.from_buffer(view))
        if ctypes.CDLL(None).mincore(ctypes.c_void_p(address), ctypes.c_size_t(size), pages):
            raise Unsupported("The kernel won't say which pages of a file are cached")
    return 1 - bytes(pages).count(0) / len(pages)
