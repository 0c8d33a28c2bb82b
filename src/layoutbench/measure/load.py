"""How much of the machine other programs use while we measure."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


@contextmanager
def other_programs() -> Iterator[dict[str, float]]:
    """Fills in the block's `seconds`, and the CPU seconds that went to `others` in that time."""
    load: dict[str, float] = {}
    started, others = time.perf_counter(), _busy_seconds() - time.process_time()
    yield load
    load["others"] = _busy_seconds() - time.process_time() - others
    load["seconds"] = time.perf_counter() - started


def _busy_seconds() -> float:
    """Over the cores that we may use. What a hypervisor takes from us counts too."""
    cores = psutil.cpu_times(percpu=True)
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(cores))
    kinds = ("user", "nice", "system", "steal")
    return sum(getattr(core, k, 0) for n, core in enumerate(cores) if n in usable for k in kinds)
