"""Starting the processes that run cases, and making an outcome of however they end."""

import json
import logging
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from asv.environment import Environment, ExistingEnvironment
from asv.runner import Spawner

from ..errors import UserError, is_disk_full
from ..progress import Progress, silent
from .outcomes import OUTCOME_FILE, Outcome, failure


class Died(Exception):
    """The process ended without replying. The arguments are its exit status and its output."""


class Launcher:
    def __init__(self, env: Environment, suites: str, scratch: Path) -> None:
        self._env = env
        self._suites = str(Path(suites).resolve())
        self._scratch = scratch
        scratch.mkdir(parents=True, exist_ok=True)

    def run(self, case_id: str, settings: dict[str, Any]) -> Outcome:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            try:
                outcome = self._run(case_id, settings, Path(folder))
            except Died as death:
                status, output = death.args
                if is_disk_full(death):
                    raise
                if time.monotonic() - started >= settings["timeout"]:
                    outcome = failure(f"No result within {settings['timeout']:g} s", output)
                else:
                    outcome = failure(f"The process ended with status {status}", output)
        return outcome | {"cost": time.monotonic() - started}

    def stop(self) -> None:
        """Whatever runs next gets a new process."""

    def _run(self, case_id: str, settings: dict[str, Any], folder: Path) -> Outcome:
        raise NotImplementedError


class Isolated(Launcher):
    """Stock asv: a new process for every case."""

    def _run(self, case_id: str, settings: dict[str, Any], folder: Path) -> Outcome:
        output, status = Spawner(self._env, self._suites).run(
            name=case_id,
            params_str=json.dumps(settings),
            profile_path="None",
            result_file_name=str(folder / "result.json"),
            timeout=settings["timeout"],
            cwd=folder,
        )
        if status != 0:
            raise Died(status, output)
        return json.loads((folder / OUTCOME_FILE).read_text())


class Worker(Launcher):
    """One process for many cases. It is started afresh, never forked: Polars runs slower, or
    hangs, after a fork."""

    _process: subprocess.Popen[str] | None = None

    def prepare(self, progress: Progress, **request: Any) -> dict[str, Any]:
        try:
            return self._ask({"do": "prepare", **request}, progress)
        except Died as death:
            status, output = death.args
            raise UserError(
                f"Preparing the data ended with status {status}. If memory ran out, choose less "
                f"data or --threads 1.\n{output}"
            ) from None
        finally:
            self.stop()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError):
                self._process.communicate()
            self._output.close()
            self._process = None

    def _run(self, case_id: str, settings: dict[str, Any], folder: Path) -> Outcome:
        return self._ask(
            {"do": "run", "case": case_id, "settings": settings, "folder": str(folder)}
        )

    def _ask(self, request: dict[str, Any], progress: Progress = silent) -> dict[str, Any]:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(request | {"suites": self._suites}), file=process.stdin, flush=True)
        for line in process.stdout:
            match json.loads(line):
                case {"progress": [stage, done]}:
                    progress(stage, done)
                case {"tell": text}:
                    logging.getLogger("layoutbench").warning(text)
                case {"error": message}:
                    raise UserError(message)
                case {"reply": reply}:
                    return reply
        self._output.seek(0)
        death = Died(process.wait(), self._output.read().decode(errors="replace"))
        self.stop()
        raise death

    def _start(self) -> subprocess.Popen[str]:
        if isinstance(self._env, ExistingEnvironment):
            python = [self._env._executable, "-P"]
        else:  # as asv does, keep PYTHONPATH out of an environment built for a commit
            python = [self._env.find_executable("python"), "-I"]
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        return subprocess.Popen(
            [*python, "-m", "layoutbench.harness.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            text=True,
            cwd=self._scratch,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
