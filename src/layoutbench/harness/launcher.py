"""Running a case in a worker, or as stock asv does, and making an outcome of however it ends."""

import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from asv.environment import Environment, ExistingEnvironment
from asv.runner import Spawner

from ..errors import UserError, is_disk_full
from ..measure.outcomes import Outcome
from ..measure.worker import Died, Message, R, Worker
from ..typed_json import decode
from .messages import OUTCOME_FILE, RunCase, Settings
from .request import Request


class Launcher:
    def __init__(self, env: Environment, suites: str, request: Request) -> None:
        self.suites = str(Path(suites).resolve())
        self.request, self._env, scratch = request, env, request.workspace.scratch
        if isinstance(env, ExistingEnvironment):
            python = [env._executable, "-P"]
        else:  # as asv does, keep PYTHONPATH out of an environment built for a commit
            python = [env.find_executable("python"), "-I"]
        scratch.mkdir(parents=True, exist_ok=True)
        self.worker = Worker(python, "layoutbench.harness.worker", scratch)

    def ask_untimed(self, message: Message[R]) -> R:
        try:
            return self.worker.ask(message, self.request.progress)
        except Died as death:
            raise UserError(
                "Preparing the data ended with status {}. If memory ran out, choose less data or "
                "--threads 1.\n{}".format(*death.args)
            ) from None

    def run(self, case_id: str, settings: Settings) -> Outcome:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(
            dir=self.request.workspace.scratch, ignore_cleanup_errors=True
        ) as folder:
            request = RunCase(self.suites, case_id, settings, folder)
            try:
                outcome = self._spawn(request) if self.request.isolate else self.worker.ask(request)
            except Died as death:
                status, output = death.args
                if is_disk_full(death):
                    raise
                if time.monotonic() - started >= settings["timeout"]:
                    outcome = Outcome(
                        "failed", f"No result within {settings['timeout']:g} s", output
                    )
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
