"""The suites' requests to a worker."""

import io
import json
import os
from pathlib import Path

from asv_runner._aux import set_cpu_affinity_from_params
from asv_runner.discovery import get_benchmark_from_name, list_benchmarks

from ..measure.outcomes import Outcome
from ..measure.worker import Caller, serve
from .messages import Discover, Prepare, Prepared, RunCase, Settings


def _discover(request: Discover, caller: Caller) -> list[Settings]:
    list_benchmarks(request.suites, listed := io.StringIO())
    return json.loads(listed.getvalue())


def _prepare(request: Prepare, caller: Caller) -> Prepared:
    from .prepare import prepare  # late: workers that time cases need no downloads or generator

    return prepare(request, caller)


def _run(request: RunCase, caller: Caller) -> Outcome:
    set_cpu_affinity_from_params(request.settings)
    benchmark = get_benchmark_from_name(request.suites, request.case, request.settings)
    os.chdir(request.folder)
    try:
        return benchmark.outcome()
    finally:
        os.chdir(Path.cwd().parent)  # Windows can't delete a process's current folder


if __name__ == "__main__":
    serve({Discover: _discover, Prepare: _prepare, RunCase: _run})
