"""The suites' requests to a worker."""

import io
import json
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any

from asv_runner._aux import set_cpu_affinity_from_params
from asv_runner.discovery import get_benchmark_from_name, list_benchmarks

from ..measure.outcomes import Outcome
from ..measure.worker import Caller, serve
from .benchmark_types import TimedCases
from .messages import Close, Discover, Open, Prepare, Prepared, RunCase, Settings, Turn

_open_cases: dict[str, TimedCases] = {}


def _discover(request: Discover, caller: Caller) -> list[Settings]:
    list_benchmarks(request.suites, listed := io.StringIO())
    return json.loads(listed.getvalue())


def _prepare(request: Prepare, caller: Caller) -> Prepared:
    from .prepare import prepare  # late: workers that time cases need no downloads or generator

    return prepare(request, caller)


def _run(request: RunCase, caller: Caller) -> Outcome:
    with _selected(request) as benchmark:
        return benchmark.outcome()


def _open(request: Open, caller: Caller) -> Outcome:
    with _selected(request) as benchmark:
        _open_cases[request.case] = benchmark
        return benchmark.guarded(benchmark.open)


def _turn(request: Turn, caller: Caller) -> Outcome:
    benchmark = _open_cases[request.case]
    return benchmark.guarded(lambda: benchmark.sampler.turn(request.seconds))


def _close(request: Close, caller: Caller) -> Outcome:
    benchmark = _open_cases.pop(request.case)
    return benchmark.guarded(benchmark.close)


@contextmanager
def _selected(request: RunCase) -> Iterator[Any]:
    set_cpu_affinity_from_params(request.settings)
    benchmark = get_benchmark_from_name(request.suites, request.case, request.settings)
    with chdir(request.folder):  # and back: Windows can't delete a process's current folder
        yield benchmark


if __name__ == "__main__":
    serve(
        {
            Discover: _discover,
            Prepare: _prepare,
            RunCase: _run,
            Open: _open,
            Turn: _turn,
            Close: _close,
        }
    )
