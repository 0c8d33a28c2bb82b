"""Timing calls, and counting what they use."""

import time
import timeit
from collections.abc import Callable
from functools import cache

from ..resources import bytes_read_so_far


class Stopwatch:
    """Has the `timeit` of `timeit.Timer`, and keeps `reset` and the counters off the clock."""

    def __init__(self, call: Callable[[], object], reset: Callable[[], object] | None) -> None:
        self._timer = timeit.Timer(call)
        self._reset = reset
        self.times: list[float] = []  # a call's, from each `timeit`
        self.calls = 0
        self._cpu_seconds = 0.0
        self._bytes_read = 0

    def timeit(self, number: int) -> float:
        seconds = 0.0
        for calls in [1] * number if self._reset else [number]:
            if self._reset:
                self._reset()
            seconds += self._counted(calls)
        self.times.append(seconds / number)
        return seconds

    @property
    def cpu_seconds(self) -> float:
        """For each call, over all threads."""
        return self._cpu_seconds / self.calls

    @property
    def bytes_read(self) -> int:
        """For each call, through read calls: mapped files don't count. 0 without a counter."""
        return round(self._bytes_read / self.calls)

    def _counted(self, number: int) -> float:
        read, counter_bytes = bytes_read_so_far()
        cpu = time.process_time()
        seconds = self._timer.timeit(number)
        self._cpu_seconds += time.process_time() - cpu
        self._bytes_read += bytes_read_so_far()[0] - read - counter_bytes
        self.calls += number
        return seconds


@cache
def settle_allocator() -> None:
    """Freeing a large block raises glibc's thresholds for good, and makes DuckDB up to 40% faster.
    Doing that first keeps a case's time from depending on the cases before it."""
    bytes(31 << 20)
