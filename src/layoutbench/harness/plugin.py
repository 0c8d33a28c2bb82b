"""Every change that layoutbench makes to asv's own process, each with its reason.

asv.conf.json names this module, and asv calls `setup`.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import asv.results
from asv import environment, util
from asv.benchmarks import Benchmarks
from asv.commands import asv_profiling, find, run
from asv.config import Config
from asv.console import log
from asv.machine import Machine
from asv.runner import log_benchmark_result

from ..errors import UserError
from ..progress import line_by_line
from ..storage.files import write_text
from . import runner
from .environments import CurrentEnvironment
from .installed import uncommitted_changes
from .launcher import Launcher
from .machine import describe_machine
from .messages import Discover
from .request import Request
from .results import Results, saved_filename

stock_discover = Benchmarks._disc_benchmarks
stock_get_environments = environment.get_environments


@dataclass
class Job:
    """One asv command. It is kept off asv's own objects, which `--parallel` pickles."""

    request: Request
    embedded: bool  # in `layoutbench run`, which does its own printing
    launcher: Launcher | None = None  # whose worker has the suites loaded
    results: Results | None = None


JOB: ContextVar[Job] = ContextVar("job")


@cache
def setup() -> None:
    # Stock asv asks questions, fails without a terminal, and publishes the host name.
    Machine.load = _load_machine
    # Stock asv files all datasets, thread counts and quick runs under one name.
    environment.get_environments = _get_environments
    # Stock asv's names for result files come close to Windows' limit of 260 characters for a path.
    asv.results.get_filename = saved_filename
    # Stock asv imports the suites in a process that does nothing else, which takes half a second.
    Benchmarks._disc_benchmarks = _discover
    # Stock asv writes in place, so a kill or a full disk leaves half a file.
    util.write_json = _write_json
    for module, command in ((run, run.Run), (find, find.Find)):
        # Stock asv starts a process for each case, and keeps no reasons and nothing until the end.
        module.run_benchmarks = _run_benchmarks
        module.Results = Results
        # Stock asv lets two runs spoil each other's times and overwrite each other's results.
        command.run = _exclusive(command.run)
    asv_profiling.Profile.run = _refuse_profile


def _load_machine(machine_name: str | None = None, **stock_options: object) -> Machine:
    machine = Machine()
    vars(machine).update(describe_machine(machine_name))
    return machine


def _get_environments(conf: Config, *args: Any, **kwargs: Any) -> Iterator[environment.Environment]:
    with _as_asv_error():
        request = job.request if (job := JOB.get(None)) else Request.from_environment()
    for env in stock_get_environments(conf, *args, **kwargs):
        if isinstance(env, environment.ExistingEnvironment):
            env = CurrentEnvironment(conf, env._executable)
        env._tagged_env_vars["nobuild", "dataset_"] = request.source.id
        env._tagged_env_vars["nobuild", "run_"] = request.kind
        yield env


def _discover(conf: Config, repo: Any, environments: list[Any], *args: Any) -> Any:
    """Only for `layoutbench run`: an older commit's worker has no such request."""
    if not ((job := JOB.get(None)) and job.embedded):
        return stock_discover(conf, repo, environments, *args)
    job.launcher = Launcher.in_asv(environments[0], conf.benchmark_dir, job.request)
    return job.launcher.ask_untimed(Discover(job.launcher.suites))


def _write_json(
    path: str, data: Any, api_version: int | None = None, compact: bool = False
) -> None:
    data = data if api_version is None else {**data, "version": api_version}
    write_text(Path(path), json.dumps(data, indent=None if compact else 4, sort_keys=not compact))


def _run_benchmarks(benchmarks: Any, env: Any, *, results: Results, **options: Any) -> Results:
    if options.get("profile"):
        _refuse_profile()
    job = JOB.get()
    launcher = job.launcher or Launcher.in_asv(env, benchmarks.benchmark_dir, job.request)
    changes = getattr(env, "changes", "")
    job.results = runner.run_benchmarks(benchmarks, launcher, results, changes, **options)
    if not job.embedded:
        for name in sorted({record.name for record in results.measured}):
            for _ in options.get("run_rounds") or range(benchmarks[name].get("rounds", 1)):
                log.step()
            log.info(name, reserve_space=True)
            log_benchmark_result(results, benchmarks[name], options.get("show_stderr"))
        for warning in results.run.warnings() if results.run else []:
            log.warning(warning)
    return results


def _exclusive(command: Callable[..., Any]) -> Callable[..., Any]:
    def locked(conf: Config, *args: Any, **options: Any) -> Any:
        with _as_asv_error():
            job = JOB.get(None) or _plain_job(options)
            with job.request.workspace.exclusive():
                token = JOB.set(job)
                try:
                    return command(conf, *args, **options)
                finally:
                    JOB.reset(token)
                    if job.launcher:
                        job.launcher.stop()

    return locked


def _plain_job(options: dict[str, Any]) -> Job:
    if not options.get("env_spec") and uncommitted_changes(Path.cwd()):
        log.warning(
            "asv builds commits, so uncommitted changes to src/ and the lock file "
            "are not measured. `layoutbench run` measures the working tree."
        )
    quick, progress = bool(options.get("quick")), line_by_line(log.info)
    return Job(replace(Request.from_environment(), quick=quick, progress=progress), embedded=False)


@contextmanager
def _as_asv_error() -> Iterator[None]:
    """asv prints its own kind of error without a traceback."""
    if (job := JOB.get(None)) and job.embedded:
        yield
        return
    try:
        yield
    except UserError as error:
        raise util.UserError(str(error)) from error
    except KeyboardInterrupt:
        raise util.UserError("Interrupted. Set LAYOUTBENCH_RESUME=1 to continue.") from None


def _refuse_profile(*args: object, **options: object) -> NoReturn:
    raise util.UserError(
        "asv profiles Python, and the engines' time goes to native code. Use py-spy or perf on "
        "`layoutbench run --suite NAME` instead."
    )
