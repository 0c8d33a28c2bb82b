"""The one way to time an operation: asv_runner's sampler, with our stopwatch and counters."""

import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import psutil
from asv_runner.benchmarks._base import _get_first_attr
from asv_runner.benchmarks.time import TimeBenchmark

from ..engines.operation import Operation
from ..resources import bytes_read_so_far, usable_cores, visible_cores
from .outcomes import Load, Outcome


class Stopwatch:
    """Has the `timeit` of `timeit.Timer`, and keeps `reset` and the counters off the clock."""

    def __init__(self, call: Callable[[], object], reset: Callable[[], object] | None) -> None:
        self._timer = timeit.Timer(call)
        self._reset = reset
        self.times: list[float] = []  # a call's, from each `timeit`
        self.calls = 0
        self.cpu_seconds = 0.0  # of all calls, over all threads
        self.bytes_read = 0  # through read calls: mapped files don't count. 0 without a counter

    def timeit(self, number: int) -> float:
        seconds = 0.0
        for calls in [1] * number if self._reset else [number]:
            if self._reset:
                self._reset()
            (read, counter_bytes), cpu = bytes_read_so_far(), time.process_time()
            seconds += self._timer.timeit(calls)
            self.cpu_seconds += time.process_time() - cpu
            self.bytes_read += bytes_read_so_far()[0] - read - counter_bytes
        self.calls += number
        self.times.append(seconds / number)
        return seconds


def time_operation(operation: Operation, *settings: Any) -> Outcome:
    """Each of `settings` may have asv's attributes, such as `repeat`. The first that has one wins."""
    stopwatch = Stopwatch(operation.call, operation.reset)
    sampler = TimeBenchmark("", Stopwatch.timeit, settings)
    sampler._get_timer = lambda: stopwatch
    least = _get_first_attr(settings, "least_samples", 1)
    children, busy, started = _children_seconds(), _busy_seconds(), time.perf_counter()
    timing = sampler.run()
    if timing["number"] == 1 and len(timing["samples"]) < least:
        # A slow case's lone sample may have paid for fresh memory, so it gets a second. The call
        # with which asv calibrated serves, if there was one: it came after the warm-up.
        while len(stopwatch.times) < least:
            stopwatch.timeit(1)
        timing["samples"] = stopwatch.times[-least:]
    seconds, busy = time.perf_counter() - started, _busy_seconds() - busy
    children = _children_seconds() - children
    if operation.elsewhere:  # whose load is no other program's
        details, read = operation.elsewhere()
        return Outcome(**timing, details=details, bytes_read=read)  # type: ignore[arg-type]
    # Under a container's quota, only our share of the machine's load is counted.
    others = (busy - children) * usable_cores() / len(visible_cores())
    return Outcome(
        **timing,
        cpu_seconds=(stopwatch.cpu_seconds + children) / stopwatch.calls,
        bytes_read=round(stopwatch.bytes_read / stopwatch.calls),
        load=Load(seconds, others),
    )


def _busy_seconds() -> float:
    """Of all but this process, over the cores that we may use. What a hypervisor takes counts too."""
    cores, visible = psutil.cpu_times(percpu=True), visible_cores()
    kinds = ("user", "nice", "system", "steal")
    busy = sum(getattr(core, k, 0) for n, core in enumerate(cores) if n in visible for k in kinds)
    return busy - time.process_time()


def _children_seconds() -> float:
    """Of the processes that an engine has started, living or ended."""
    own = psutil.Process()
    total = sum(own.cpu_times()[2:4])
    for child in own.children(recursive=True):
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total


@cache
def settle_allocator() -> None:
    """Freeing a large block raises glibc's thresholds for good, and makes DuckDB up to 40% faster.
    Doing that first keeps a case's time from depending on the cases before it."""
    bytes(31 << 20)
