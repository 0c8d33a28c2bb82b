"""asv_runner's benchmark types, taught to run our cases.

Each opens its case once, checks the answer, and then measures. It also leaves an outcome, for what
asv's protocol can't carry.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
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
from ..cases.oddities import allowing_for_oddities
from ..cluster.setup import Setup
from ..data.dataset import Dataset
from ..data.roles import Role
from ..data.variants import Head, QuickSlice
from ..engines.operation import Operation
from ..engines.queries import ReadGuessing, Scan, Sql
from ..errors import Unsupported
from ..layouts.databases import Database
from ..layouts.text import Text
from ..libraries import display
from ..measure.memory import peak_memory
from ..measure.outcomes import Outcome, outcome_of
from ..measure.sampling import Sampler, settle_allocator
from ..measure.worker import watchdog
from ..storage.files import size_of
from ..typed_json import encode
from .messages import OUTCOME_FILE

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
        sliced = self._setting("quick") and self._setting("quick_slice")
        if sliced and re.fullmatch(sliced, self.name.rpartition(".")[2]):
            return replace(case, variants=(QuickSlice(), *case.variants))
        return case

    def outcome(self) -> Outcome:
        """Run the selected case, in the current folder."""
        return self.guarded(self._measure)

    def guarded(self, step: Callable[[], Outcome]) -> Outcome:
        settle_allocator()
        with watchdog(self._setting("timeout")):
            return outcome_of(step)

    def run(self, *labels: str) -> None:
        Path(OUTCOME_FILE).write_text(encode(self.outcome()))

    def measure(self, case: BoundCase) -> Outcome:
        raise NotImplementedError

    def _measure(self) -> Outcome:
        with self._bound() as case:
            return self.measure(case)

    @contextmanager
    def _bound(self) -> Iterator[BoundCase]:
        """The selected case. What goes wrong in the block may be put down to an odd column."""
        case, dataset = self.case(self._current_params), self._dataset()

        def attempt(other: Dataset) -> None:
            bound = case.on(other)
            if isinstance(bound.query, Fact):
                self.measure(bound)
            else:
                with self._open(bound) as operation:
                    bound.warm_up(operation)

        who = f"On {display(case.layout.format)}, {case.engine or 'pyarrow'}"
        with allowing_for_oddities(dataset, who, attempt):
            file = self._setting("file")
            yield replace(case.on(dataset), prepared=file and Path(file))

    def _setting(self, name: str) -> Any:
        return _get_first_attr(self._attr_sources, name, None)

    def _dataset(self) -> Dataset:
        roles = {Role(role): column for role, column in self._setting("roles").items()}
        return Dataset(
            Path(self._setting("table")),
            roles,
            verify=False,
            cluster=Setup(**self._setting("clusters")),
        )

    def _open(self, case: BoundCase) -> AbstractContextManager[Operation]:
        return case.open(self._setting("threads"), Path.cwd())


class TimedCases(Cases, TimeBenchmark):
    def measure(self, case: BoundCase) -> Outcome:
        with self._open(case) as operation:
            case.warm_up(operation)
            return _described(Sampler(operation).as_asv_does(*self._attr_sources), case, operation)

    def open(self) -> Outcome:
        """The selected case is then ready for turns, until `close`."""
        with self._bound() as case, ExitStack() as closing:
            operation = closing.enter_context(self._open(case))
            case.warm_up(operation)
            self.sampler, self._opened = Sampler(operation), (case, operation)
            self._closing = closing.pop_all()
        return Outcome()

    def close(self) -> Outcome:
        with self._closing:
            return _described(self.sampler.outcome(), *self._opened)


class TrackedCases(Cases, TrackBenchmark):
    def measure(self, case: BoundCase) -> Outcome:
        if isinstance(case.query, Fact):
            value, details = case.query.read(case.stored, case.layout, case.dataset)
            return Outcome(value=value, exact=True, details=case.details | details)
        if isinstance(case.query, ReadGuessing):
            with self._open(case) as operation:
                guess = case.try_guess(operation)
            return Outcome(
                value=int(guess != "right"), exact=True, details=case.details | {"guess": guess}
            )
        small = replace(case.case, variants=(*case.case.variants, Head(WARM_UP_ROWS)))
        with self._open(small.on(self._dataset())) as first:
            first.call()
            with self._open(case) as operation:
                result, peak = peak_memory(operation.call)
                case.check(operation, result)
        return Outcome(value=peak, details=case.details)


def _described(outcome: Outcome, case: BoundCase, operation: Operation) -> Outcome:
    if not operation.evidence and not _is_believable(outcome.bytes_read or 0, case):
        outcome.bytes_read = None
    return replace(outcome, details=case.details | outcome.details)


def _is_believable(bytes_read: int, case: BoundCase) -> bool:
    """Fewer bytes than any reader needs mean that the file was mapped, or that nothing counts."""
    if not isinstance(case.query, Scan | Sql) or isinstance(case.layout, Database):
        return False
    return bytes_read >= (size_of(case.stored.path) if isinstance(case.layout, Text) else 1)
