"""Running asv on the suites, in the current environment."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.run import Run
from asv.config import Config

from ..errors import UserError
from ..libraries import require_installed
from . import plugin
from .environments import InstalledRevision
from .plugin import JOB, Job
from .request import Request
from .results import Results
from .suites import QUERIES, find_suites, gathered


def launch(
    request: Request,
    names: Sequence[str],
    queries: Mapping[str, object],
    only: str | None,
    machine: str | None,
    timeout: float | None,
) -> Results:
    suites = _chosen(request, [*names, QUERIES] if queries else names)
    if QUERIES in names and not queries:
        raise UserError(
            f"The suite {QUERIES} times your own SQL. Give it with --query or --workload."
        )
    if "cluster" in names:  # or all its cases would be skipped
        require_installed("dask", UserError)
    try:
        re.compile(pattern := rf"^(?=({'|'.join(map(re.escape, suites))})\.).*(?:{only or ''})")
    except re.error as error:
        raise UserError(f"{only!r} is no regular expression ({error.msg}). Correct it.") from error
    attribute = {"timeout": timeout} if timeout else None
    with gathered(suites, queries) as folder:
        results = _run(request, folder, bench=[pattern], attribute=attribute, machine=machine)
    if not results:
        raise UserError(f"No case matches {only!r}. `layoutbench export` shows the cases' names.")
    return results


def _chosen(request: Request, names: Sequence[str]) -> dict[str, Path]:
    known = find_suites(request.workspace)
    for name in names:
        if name not in known:
            raise UserError(
                f"There is no suite {name!r}. Choose from {', '.join(known)}, or add "
                f"benchmarks/{name}.py, which imports from layoutbench.suite."
            )
    # Starting a cluster would take much of a quick run.
    with_cluster = not request.quick or request.cluster.kind
    usual = [name for name in known if with_cluster or name != "cluster"]
    return {name: known[name] for name in names or usual}


def _run(request: Request, folder: Path, **options: Any) -> Results | None:
    plugin.setup()
    conf = Config.from_json(
        {
            "project": "layoutbench",
            "repo": ".",
            "dvcs": InstalledRevision.dvcs,
            "environment_type": "existing",
            "benchmark_dir": str(folder),
            "results_dir": str(request.workspace.results),
            "env_dir": str(request.workspace.scratch),
        }
    )
    job = Job(request, embedded=True)
    token = JOB.set(job)
    try:
        Run.run(conf, quick=request.quick, set_commit_hash="installed", **options)
    except util.UserError as error:
        if str(error) == "Interrupted.":  # asv's way of passing on Ctrl-C
            raise KeyboardInterrupt from None
        raise UserError(str(error)) from error
    finally:
        JOB.reset(token)
    return job.results
