"""The cores that we may use."""

import os
from collections.abc import Collection

from ..errors import UserError
from .cgroups import core_limits

MAX_THREADS = 1024
BUSY_SHARE = 0.15  # a machine is busy when other programs take this much of its cores


def visible_cores() -> Collection[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return range(os.cpu_count() or 1)


def usable_cores() -> int:
    """More threads than a container's quota would be paused in the middle of a query."""
    return max(1, int(min([len(visible_cores()), *core_limits()])))


def require_threads(threads: int) -> None:
    if not 1 <= threads <= MAX_THREADS:
        raise UserError(f"The number of threads must be from 1 to {MAX_THREADS}.")
