"""The cores that we may use."""

import os

from ..errors import UserError

MAX_THREADS = 1024
BUSY_SHARE = 0.15  # a machine is busy when other programs take this much of its cores


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_threads(threads: int) -> None:
    if not 1 <= threads <= MAX_THREADS:
        raise UserError(f"The number of threads must be from 1 to {MAX_THREADS}.")
