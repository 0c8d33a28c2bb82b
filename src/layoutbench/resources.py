"""The cores, memory and scratch folder that we may use, and the bytes that we have read."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from .errors import UserError

MAX_THREADS = 1024
BUSY_SHARE = 0.15  # a machine is busy when other programs take this much of its cores
WORKER_FOLDER = "LAYOUTBENCH_WORKER_FOLDER"
IO_COUNTERS = Path("/proc/self/io")
CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def visible_cores() -> Collection[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return range(os.cpu_count() or 1)


def usable_cores() -> int:
    """More threads than a container's quota would be paused in the middle of a query."""
    found = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    quotas = [int(quota) // int(period) for quota, period in found if quota.isdecimal()]
    return max(1, min([len(visible_cores()), *quotas]))


def available_memory() -> int:
    import psutil  # late: asv's plugin uses this module without it

    found = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *(int(n) for (n,) in found if n.isdecimal())])


def bytes_read_so_far() -> tuple[int, int]:
    """The counter, and what reading it will have added to it."""
    if not IO_COUNTERS.exists():
        return 0, 0
    text = IO_COUNTERS.read_bytes()
    return int(text.split()[1]), len(text)


def worker_folder() -> Path:
    """Scratch space that outlasts a case. Whoever started the process deletes it."""
    return Path(os.environ.get(WORKER_FOLDER) or Path.cwd())


def require_threads(threads: int) -> None:
    if not 1 <= threads <= MAX_THREADS:
        raise UserError(f"The number of threads must be from 1 to {MAX_THREADS}.")


def _limits(controller: str, *files: str) -> Iterator[list[str]]:
    """The files' words, in our cgroup and each above it. In version 2, `controller` is empty."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controller not in controllers.split(","):
            continue
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError):  # a container may have only its own group, as the root
                folder = CGROUPS / controller / group
                yield [word for file in files for word in (folder / file).read_text().split()]
