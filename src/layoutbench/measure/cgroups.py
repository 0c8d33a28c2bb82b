"""The limits of a container, which sees all of its machine's cores and memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MOUNT, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def memory_limits() -> list[int]:
    found = [*_settings("", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return [int(limit) for (limit,) in found if limit.isdecimal()]


def core_limits() -> list[float]:
    found = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return [int(quota) / int(period) for quota, period in found if quota.isdecimal()]


def _settings(controller: str, *files: str) -> Iterator[list[str]]:
    """The files' words, in our group and each above it. In version 2, `controller` is empty."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents) if controller in controllers.split(",") else ():
            with suppress(OSError):  # a container may have only its own group, as the root
                folder = MOUNT / controller / group
                yield [word for file in files for word in (folder / file).read_text().split()]
