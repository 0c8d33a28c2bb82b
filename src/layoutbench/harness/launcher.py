"""Running a case in a worker, or as stock asv does, and making an outcome of however it ends."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from asv.environment import Environment, ExistingEnvironment
from asv.runner import Spawner

from ..errors import UserError, is_disk_full
from ..measure.outcomes import Outcome
from ..measure.worker import Died, Message, Worker
from ..typed_json import decode
from .messages import OUTCOME_FILE, RunCase
from .request import Request


class Launcher:
    """One environment's workers, each started when it is first asked."""

    def __init__(
        self,
        python: list[str],
        suites: str | Path,
        request: Request,
        *,
        env: Environment | None = None,
        variables: Mapping[str, str] = {},
    ) -> None:
        self.suites = str(Path(suites).resolve())
        self.request, self._env = request, env
        scratch = request.workspace.scratch
        scratch.mkdir(parents=True, exist_ok=True)
        self.workers: dict[str, Worker] = defaultdict(
            lambda: Worker(python, "layoutbench.harness.worker", scratch, variables)
        )

    @classmethod
    def in_asv(cls, env: Environment, suites: str, request: Request) -> Launcher:
        if isinstance(env, ExistingEnvironment):
            return cls([env._executable, "-P"], suites, request, env=env)
        # As asv does, keep PYTHONPATH out of an environment built for a commit.
        return cls([env.find_executable("python"), "-I"], suites, request, env=env)

    def stop(self) -> None:
        for worker in self.workers.values():
            worker.stop()

    def ask_untimed[R](self, message: Message[R]) -> R:
        try:
            return self.workers["untimed"].ask(message, self.request.progress)
        except Died as death:
            status, output = death.args
            raise UserError(
                f"Preparing the data ended with status {status}. If memory ran out, choose less "
                f"data or --threads 1.\n{output}"
            ) from None

    def ask(self, process: str, message: Message[Outcome], timeout: float) -> Outcome:
        started = time.monotonic()
        try:
            if self.request.isolate and isinstance(message, RunCase):
                outcome = self._spawn(message)
            else:
                outcome = self.workers[process].ask(message)
        except Died as death:
            status, output = death.args
            if is_disk_full(death):
                raise
            if time.monotonic() - started >= timeout:
                outcome = Outcome("failed", f"No result within {timeout:g} s", output)
            else:
                outcome = Outcome("failed", f"The process ended with status {status}", output)
        return replace(outcome, cost=time.monotonic() - started)

    def _spawn(self, request: RunCase) -> Outcome:
        folder = Path(request.folder)
        output, status = Spawner(self._env, request.suites).run(
            name=request.case,
            params_str=json.dumps(request.settings),
            profile_path="None",
            result_file_name=str(folder / "result.json"),
            timeout=request.settings["timeout"],
            cwd=folder,
        )
        if status != 0:
            raise Died(status, output)
        return decode(Outcome, json.loads((folder / OUTCOME_FILE).read_text()))
