"""Running a case in a worker, or as stock asv does, and making an outcome of however it ends."""

import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from asv.environment import Environment, ExistingEnvironment
from asv.runner import Spawner

from ..errors import is_disk_full
from ..measure.outcomes import Outcome
from ..measure.worker import Died, Worker
from ..typed_json import decode
from .messages import OUTCOME_FILE, RunCase, Settings


class Launcher:
    def __init__(self, env: Environment, suites: str, scratch: Path, *, isolate: bool) -> None:
        self.suites = str(Path(suites).resolve())
        self._env, self._scratch, self._isolate = env, scratch, isolate
        if isinstance(env, ExistingEnvironment):
            python = [env._executable, "-P"]
        else:  # as asv does, keep PYTHONPATH out of an environment built for a commit
            python = [env.find_executable("python"), "-I"]
        scratch.mkdir(parents=True, exist_ok=True)
        self.worker = Worker(python, "layoutbench.harness.worker", scratch)

    def run(self, case_id: str, settings: Settings) -> Outcome:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            request = RunCase(self.suites, case_id, settings, folder)
            try:
                outcome = self._spawn(request) if self._isolate else self.worker.ask(request)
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
