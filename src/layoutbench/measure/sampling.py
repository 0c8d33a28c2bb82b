"""Timing an operation, in turns or all at once, and counting what it uses."""

import math
import os
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import psutil
from asv_runner.benchmarks._base import _get_first_attr
from asv_runner.benchmarks.time import TimeBenchmark

from ..engines.operation import Operation
from ..resources import bytes_read_so_far, usable_cores, visible_cores
from .outcomes import Load, Outcome

SAMPLE_SECONDS = 0.001  # quicker calls are timed in a loop
MOST_LOOP_GROWTH = 10  # from one try to the next
LARGE_BLOCK_BYTES = 31 << 20  # glibc adapts its thresholds to blocks of up to 32 MiB
# Times have settled when so many calls in a row gain no more than so much on the best before them.
STEADY_CALLS, STEADY_GAIN, MOST_SETTLING_SECONDS = 3, 1.05, 30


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


class Sampler:
    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._stopwatch = Stopwatch(operation.call, operation.reset)
        self._children = _children()  # finding them takes too long to do in each turn
        self._samples: list[float] = []
        self._number = 1
        self._seconds = self._busy_seconds = self._children_seconds = 0.0

    def turn(self, seconds: float) -> Outcome:
        """Sample for about so long, and at least once."""
        samples: list[float] = []
        with self._counting():
            end = time.perf_counter() + seconds
            while not samples or time.perf_counter() < end:
                took = self._stopwatch.timeit(self._number)
                if took < SAMPLE_SECONDS / 2 and not self._operation.reset:
                    self._number *= math.ceil(
                        SAMPLE_SECONDS / max(took, SAMPLE_SECONDS / MOST_LOOP_GROWTH)
                    )
                else:
                    samples.append(took / self._number)
        self._samples += samples
        return Outcome(samples=samples)

    def as_asv_does(self, *settings: Any) -> Outcome:
        """Each of `settings` may have asv's attributes, such as `repeat`. The first to have one wins."""
        stopwatch, least = self._stopwatch, _get_first_attr(settings, "least_samples", 1)
        sampler = TimeBenchmark("", Stopwatch.timeit, settings)
        sampler._get_timer = lambda: stopwatch
        with self._counting():
            timing = sampler.run()
            self._samples, self._number = timing["samples"], timing["number"]
            if self._number == 1 and len(self._samples) < least:
                # A slow case's lone sample may have paid for fresh memory, so it gets a second. The
                # call with which asv calibrated serves, if there was one: it came after the warm-up.
                while len(stopwatch.times) < least:
                    stopwatch.timeit(1)
                self._samples = stopwatch.times[-least:]
            self._children = _children()
        return self.outcome()

    def outcome(self) -> Outcome:
        outcome, stopwatch = Outcome(samples=self._samples, number=self._number), self._stopwatch
        if not self._operation.elsewhere:  # whose load is no other program's
            # Under a container's quota, only our share of the machine's load is counted.
            share = usable_cores() / len(visible_cores())
            others = (self._busy_seconds - self._children_seconds) * share
            outcome.load = Load(self._seconds, others)
        if self._operation.evidence:
            details, outcome.bytes_read = self._operation.evidence()
            outcome.details.update(details)  # type: ignore[typeddict-item]
            return outcome
        outcome.cpu_seconds = (stopwatch.cpu_seconds + self._children_seconds) / stopwatch.calls
        outcome.bytes_read = round(stopwatch.bytes_read / stopwatch.calls)
        return outcome

    @contextmanager
    def _counting(self) -> Iterator[None]:
        children, busy, started = _cpu_seconds(self._children), _busy_seconds(), time.perf_counter()
        yield
        self._seconds += time.perf_counter() - started
        self._busy_seconds += _busy_seconds() - busy
        self._children_seconds += _cpu_seconds(self._children) - children


def settle(operation: Operation) -> None:
    """Call it until its times stop falling, if it is of the kind whose times do."""
    times: list[float] = []
    while operation.compiles and sum(times) < MOST_SETTLING_SECONDS:
        times.append(timeit.timeit(operation.call, number=1))
        earlier, latest = times[:-STEADY_CALLS], times[-STEADY_CALLS:]
        if earlier and min(earlier) <= STEADY_GAIN * min(latest):
            return


def _busy_seconds() -> float:
    """Of all but this process, over the cores that we may use. What a hypervisor takes counts too."""
    cores, visible = psutil.cpu_times(percpu=True), visible_cores()
    kinds = ("user", "nice", "system", "steal")
    busy = sum(getattr(core, k, 0) for n, core in enumerate(cores) if n in visible for k in kinds)
    return busy - time.process_time()


def _children() -> list[psutil.Process]:
    """The processes that an engine has started."""
    return psutil.Process().children(recursive=True)


def _cpu_seconds(children: list[psutil.Process]) -> float:
    """Theirs, and that of the children that have ended."""
    ours = os.times()
    total = ours.children_user + ours.children_system
    for child in children:
        with suppress(psutil.Error):
            used = child.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


@cache
def settle_allocator() -> None:
    """Freeing a large block raises glibc's thresholds for good, and makes DuckDB up to 40% faster.
    Doing that first keeps a case's time from depending on the cases before it."""
    bytes(LARGE_BLOCK_BYTES)
