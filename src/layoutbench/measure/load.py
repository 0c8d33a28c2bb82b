"""How much of the machine other programs use while we measure."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from .cores import usable_cores, visible_cores


@contextmanager
def other_programs() -> Iterator[dict[str, float]]:
    """Fills in the block's `seconds`, and the CPU seconds that went to `others` in that time.
    Under a container's quota, only our share of the machine's load is counted."""
    load: dict[str, float] = {}
    started, others = time.perf_counter(), _busy_seconds() - time.process_time()
    yield load
    share = usable_cores() / len(visible_cores())
    load["others"] = (_busy_seconds() - time.process_time() - others) * share
    load["seconds"] = time.perf_counter() - started


def _busy_seconds() -> float:
    """Over the cores that we may use. What a hypervisor takes from us counts too."""
    cores, visible = psutil.cpu_times(percpu=True), visible_cores()
    kinds = ("user", "nice", "system", "steal")
    return sum(getattr(core, k, 0) for n, core in enumerate(cores) if n in visible for k in kinds)
