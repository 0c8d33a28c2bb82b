"""Running asv on the suites, in the current environment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.run import Run
from asv.config import Config

from ..errors import UserError
from . import plugin
from .environments import InstalledRevision
from .plugin import JOB, Job
from .request import Request
from .results import Results
from .suites import chosen_suites, gathered, pattern_for


def launch(
    request: Request,
    names: Sequence[str],
    queries: Mapping[str, object],
    only: str | None,
    machine: str | None,
    timeout: float | None,
) -> Results:
    suites = chosen_suites(
        request.workspace, names, request.cluster, brief=request.quick, with_queries=bool(queries)
    )
    pattern = pattern_for(suites, only)
    attribute = {"timeout": timeout} if timeout else None
    with gathered(suites, queries) as folder:
        results = _run(request, folder, bench=[pattern], attribute=attribute, machine=machine)
    if not results:
        raise UserError(f"No case matches {only!r}. `layoutbench export` shows the cases' names.")
    return results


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
