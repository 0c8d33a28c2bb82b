"""The process that does what is timed, and both ends of the talk with it: lines of JSON.

It is started afresh, never forked: Polars runs slower, or hangs, after a fork.
"""

import ctypes
import faulthandler
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TextIO

from ..errors import UserError, explained_disk_errors
from ..progress import Progress, silent
from ..resources import WORKER_FOLDER
from ..typed_json import decode, encode

PR_SET_PDEATHSIG = 1
# Settings of asv's sampler. A process gives many short samples of a fast case and two of a slow
# one: most noise lies between processes, so time is better spent on more of those.
SAMPLING = {
    "warmup_time": 0.01,
    "sample_time": 0.001,
    "repeat": (1, 25, 0.025),
    "min_run_count": 1,
    "least_samples": 2,
}


class Message[R]:
    """A request, as a dataclass."""

    do: ClassVar[str]
    reply: ClassVar[Any]  # its type


class Died(Exception):
    """The process ended without replying. The arguments are its exit status and its output."""


class Worker:
    def __init__(
        self, python: list[str], module: str, folder: Path, variables: Mapping[str, str] = {}
    ) -> None:
        """`module` calls `serve`. It is started at the first request, and after each `stop`."""
        self._command, self._folder = [*python, "-m", module], folder
        self._variables = variables
        self._process: subprocess.Popen[str] | None = None

    def ask[R](self, message: Message[R], progress: Progress = silent) -> R:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(OSError):  # it has died, which shows below
            print(encode({"do": message.do, **vars(message)}), file=process.stdin, flush=True)
        for line in process.stdout:
            try:
                said = json.loads(line)
            except ValueError:  # printed as it started
                continue
            match said:
                case {"progress": [stage, done]}:
                    progress(stage, done)
                case {"tell": text}:
                    logging.getLogger("layoutbench").warning(text)
                case {"error": text}:
                    raise UserError(text)
                case {"reply": reply}:
                    return decode(message.reply, reply)
        status = process.wait()
        self._output.seek(0)
        output = self._output.read().decode(errors="replace")
        self.stop()
        raise Died(status, output)

    def stop(self) -> None:
        if self._process:
            if sys.platform != "win32":  # with whatever an engine has started
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
            self._output.close()
            self._process = None

    def _start(self) -> subprocess.Popen[str]:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        return subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            text=True,
            errors="replace",
            cwd=self._folder,
            env={**os.environ, **self._variables, WORKER_FOLDER: str(self._folder.absolute())},
            start_new_session=True,  # Ctrl-C is ours to handle
        )


@dataclass(frozen=True)
class Caller:
    """The process that waits for a reply."""

    stream: TextIO

    def send(self, **message: object) -> None:
        print(f"\n{encode(message)}", file=self.stream, flush=True)

    def progress(self, stage: str, done: float) -> None:
        self.send(progress=(stage, done))


def serve(handlers: Mapping[type[Message[Any]], Callable[[Any, Caller], object]]) -> None:
    _die_with_parent()
    # Engines and their child processes get neither pipe, whatever they print or read.
    requests, caller = os.fdopen(os.dup(0)), Caller(os.fdopen(os.dup(1), "w"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    kinds = {kind.do: kind for kind in handlers}
    for request in map(json.loads, requests):
        kind = kinds[request["do"]]
        try:
            with explained_disk_errors():
                caller.send(reply=handlers[kind](decode(kind, request), caller))
        except UserError as error:
            caller.send(error=str(error))


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """faulthandler's thread needs no GIL, so it also ends an engine that hangs while holding it."""
    _die_with_parent()
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
