"""A process that prepares a run or times cases, on request: one line of JSON each way."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv_runner._aux import set_cpu_affinity_from_params
from asv_runner.discovery import get_benchmark_from_name

from ..cluster.setup import Setup
from ..errors import UserError, explained_disk_errors
from ..measure.watchdog import die_with_parent


def main() -> None:
    die_with_parent()
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what engines print is no reply

    def send(**message: Any) -> None:
        replies.write(json.dumps(message) + "\n")

    for line in sys.stdin:
        request = json.loads(line)
        try:
            with explained_disk_errors():
                if request["do"] == "prepare":
                    send(reply=_prepare(request, send))
                else:
                    send(reply=_run(request))
        except UserError as error:
            send(error=str(error))


def _prepare(request: dict[str, Any], send: Callable[..., None]) -> dict[str, Any]:
    # Imported late: workers that time cases have no use for downloads or the generator.
    from ..data.options import Options
    from ..data.sources import parse_source
    from ..workspace import Workspace
    from .prepare import prepare

    return prepare(
        parse_source(request["data"], Options(**request["options"])),
        Workspace(Path(request["workspace"])),
        request["suites"],
        request["cases"],
        request["threads"],
        request["quick"],
        Setup(**request["cluster"]),
        lambda *progress: send(progress=progress),
        lambda text: send(tell=text),
    )


def _run(request: dict[str, Any]) -> dict[str, Any]:
    set_cpu_affinity_from_params(request["settings"])
    benchmark = get_benchmark_from_name(request["suites"], request["case"], request["settings"])
    benchmark.do_setup()  # reads the sampling settings
    os.chdir(request["folder"])
    try:
        return benchmark.outcome()
    finally:
        os.chdir(Path.cwd().parent)  # Windows can't delete a process's current folder


if __name__ == "__main__":
    main()
