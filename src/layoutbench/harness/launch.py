"""Running asv on the packaged suites, in the current environment."""

import re
from collections.abc import Sequence

from asv import util
from asv.commands.run import Run
from asv.config import Config

from ..errors import UserError
from ..libraries import require_installed
from . import plugin
from .environments import InstalledRevision
from .installed import suites_folder
from .plugin import JOB, Job
from .request import Request
from .results import Results


def suite_names() -> list[str]:
    return sorted(path.stem for path in suites_folder().glob("[!_]*.py"))


def launch(
    request: Request,
    suites: Sequence[str],
    only: str | None,
    machine: str | None,
    timeout: float | None,
) -> Results:
    if "cluster" in suites:  # or all its cases would be skipped
        require_installed("dask", UserError)
    plugin.setup()
    conf = Config.from_json(
        {
            "project": "layoutbench",
            "repo": ".",
            "dvcs": InstalledRevision.dvcs,
            "environment_type": "existing",
            "benchmark_dir": str(suites_folder()),
            "results_dir": str(request.workspace.results),
            "env_dir": str(request.workspace.scratch),
        }
    )
    job = Job(request, embedded=True)
    token = JOB.set(job)
    try:
        Run.run(
            conf,
            bench=[_pattern(suites or _usual_suites(request), only)],
            attribute={"timeout": timeout} if timeout else None,
            quick=request.quick,
            machine=machine,
            set_commit_hash="installed",
        )
    except util.UserError as error:
        if str(error) == "Interrupted.":  # asv's way of passing on Ctrl-C
            raise KeyboardInterrupt from None
        raise UserError(str(error)) from error
    finally:
        JOB.reset(token)
    if not job.results:
        raise UserError(f"No case matches {only!r}. `layoutbench export` shows the cases' names.")
    return job.results


def _usual_suites(request: Request) -> list[str]:
    """Starting a cluster would take much of a quick run."""
    with_cluster = not request.quick or request.cluster.kind
    return [name for name in suite_names() if with_cluster or name != "cluster"]


def _pattern(suites: Sequence[str], only: str | None) -> str:
    known = suite_names()
    for suite in suites:
        if suite not in known:
            raise UserError(f"There is no suite {suite!r}. Choose from {', '.join(known)}.")
    try:
        re.compile(pattern := rf"^(?=({'|'.join(suites)})\.).*(?:{only or ''})")
    except re.error as error:
        raise UserError(f"{only!r} is no regular expression ({error.msg}). Correct it.") from error
    return pattern
