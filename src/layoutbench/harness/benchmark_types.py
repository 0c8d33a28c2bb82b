"""asv_runner's benchmark types, taught to run our cases.

A stock benchmark with a `setup` is timed one call at a time, with the setup run before each, which
doubles a microsecond lookup. These open the case once, check its answer, and then hand a stopwatch
to asv's own sampler. They also leave an outcome, for what asv's protocol can't carry.
"""

import json
import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from asv_runner import benchmarks as registry
from asv_runner.benchmarks._base import Benchmark, _get_first_attr
from asv_runner.benchmarks.time import TimeBenchmark
from asv_runner.benchmarks.track import TrackBenchmark

from ..cases.case import BoundCase, Case
from ..cases.declare import Unknown
from ..cases.facts import Fact
from ..cases.guessing import try_guess
from ..cases.oddities import allowing_for_oddities
from ..cluster.setup import Setup
from ..data.dataset import Dataset
from ..data.roles import Role
from ..data.variants import Head
from ..engines.operation import Operation
from ..engines.queries import ReadGuessing, Scan
from ..errors import Unsupported
from ..files import partial_in, size_of
from ..layouts.databases import Database
from ..layouts.text import Text
from ..measure.clock import Stopwatch, settle_allocator
from ..measure.load import other_programs
from ..measure.memory import peak_memory
from ..measure.watchdog import watchdog
from .outcomes import OUTCOME_FILE, Outcome, outcome_of

# Enough to start an engine's threads and lazy imports, and too little to grow its heap.
WARM_UP_ROWS = 1_000


def register() -> None:
    registry.benchmark_types[:0] = [TimedCases, TrackedCases]


class Cases(Benchmark):
    def case(self, labels: tuple[str, ...]) -> Case:
        if not hasattr(self.func, "_cases"):
            raise Unsupported("Benchmarks must be declared with layoutbench.suite")
        case = self.func._cases[labels]
        if isinstance(case, Unknown):
            raise Unsupported(f"This commit doesn't have {case.name}")
        return case

    def outcome(self) -> Outcome:
        """Run the selected case, in the current folder."""
        settle_allocator()
        with watchdog(self._setting("timeout")):
            return outcome_of(self._measure)

    def run(self, *labels: str) -> Any:
        outcome = self.outcome()
        Path(OUTCOME_FILE).write_text(json.dumps(outcome))
        return outcome if "samples" in outcome else outcome.get("value", math.nan)

    def measure(self, case: BoundCase, closing: ExitStack) -> Outcome:
        raise NotImplementedError

    def _measure(self) -> Outcome:
        case, dataset = self.case(self._current_params), self._dataset()

        def attempt(other: Dataset) -> None:
            with partial_in(Path.cwd()) as scratch, ExitStack() as closing:
                scratch.mkdir()
                bound = case.on(other)
                if isinstance(bound.query, Fact):
                    bound.query.read(bound.file, case.layout, bound.dataset)
                else:
                    self._checked(bound, closing, scratch)

        who = f"On {type(case.layout).__name__}, {case.engine or 'pyarrow'}"
        with allowing_for_oddities(dataset, who, attempt), ExitStack() as closing:
            return self.measure(case.on(dataset), closing)

    def _setting(self, name: str) -> Any:
        return _get_first_attr(self._attr_sources, name, None)

    def _dataset(self) -> Dataset:
        roles = {Role(role): column for role, column in self._setting("roles").items()}
        return Dataset(
            Path(self._setting("table")),
            roles,
            verify=False,
            cluster=Setup(**self._setting("cluster")),
        )

    def _checked(self, case: BoundCase, closing: ExitStack, scratch: Path) -> Operation:
        """The one untimed call that every case gets is also the one whose answer is checked."""
        operation = self._open(case, closing, scratch)
        if operation.reset:
            operation.reset()
        if not isinstance(case.query, ReadGuessing):
            case.check(operation, operation.call())
        elif (guess := try_guess(case, operation)) != "right":
            raise Unsupported(f"The engine's guess of the types {guess}, so there is no time")
        return operation

    def _open(self, case: BoundCase, closing: ExitStack, scratch: Path) -> Operation:
        return closing.enter_context(case.open(self._setting("threads"), scratch))


class TimedCases(Cases, TimeBenchmark):
    def measure(self, case: BoundCase, closing: ExitStack) -> Outcome:
        operation = self._checked(case, closing, Path.cwd())
        self._stopwatch = Stopwatch(operation.call, operation.reset)
        with other_programs() as load:
            timing = TimeBenchmark.run(self)
            if timing["number"] == 1 and (least := self._setting("least_samples")):
                timing["samples"] = self._filled(timing["samples"], least)
        if operation.elsewhere:  # whose load is no other program's
            found = operation.elsewhere()
            return {
                **timing,
                **found,
                "cpu_seconds": None,
                "details": case.details | found["details"],
            }
        return {
            **timing,
            "cpu_seconds": self._stopwatch.cpu_seconds,
            "bytes_read": _believable(self._stopwatch.bytes_read, case),
            "load": load,
            "details": case.details,
        }

    def _filled(self, samples: list[float], least: int) -> list[float]:
        """A slow case's lone sample may have paid for fresh memory, so it gets a second. The call
        with which asv calibrated serves, if there was one: it came after the warm-up."""
        if len(samples) >= least:
            return samples
        while len(self._stopwatch.times) < least:
            self._stopwatch.timeit(1)
        return self._stopwatch.times[-least:]

    def _get_timer(self) -> Stopwatch:
        return self._stopwatch


class TrackedCases(Cases, TrackBenchmark):
    def measure(self, case: BoundCase, closing: ExitStack) -> Outcome:
        if isinstance(case.query, Fact):
            value, details = case.query.read(case.file, case.case.layout, case.dataset)
            return {"value": value, "exact": True, "details": case.details | details}
        if isinstance(case.query, ReadGuessing):
            guess = try_guess(case, self._open(case, closing, Path.cwd()))
            details = case.details | {"guess": guess}
            return {"value": int(guess != "right"), "exact": True, "details": details}
        small = replace(case.case, variants=(*case.case.variants, Head(WARM_UP_ROWS)))
        self._open(small.on(self._dataset()), closing, Path.cwd()).call()
        operation = self._open(case, closing, Path.cwd())
        result, peak = peak_memory(operation.call)
        case.check(operation, result)
        return {"value": peak, "details": case.details}


def _believable(bytes_read: int, case: BoundCase) -> int | None:
    """Fewer bytes than any reader needs mean that the file was mapped, or that nothing counts."""
    layout = case.case.layout
    if not isinstance(case.query, Scan) or isinstance(layout, Database):
        return None
    least = size_of(case.file) if isinstance(layout, Text) else 1
    return bytes_read if bytes_read >= least else None
