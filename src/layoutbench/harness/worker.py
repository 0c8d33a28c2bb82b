"""The suites' requests to a worker."""

import os
from pathlib import Path

from asv_runner._aux import set_cpu_affinity_from_params
from asv_runner.discovery import get_benchmark_from_name

from ..measure.outcomes import Outcome
from ..measure.worker import Caller, serve
from .messages import Prepare, Prepared, RunCase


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
    serve({Prepare: _prepare, RunCase: _run})
