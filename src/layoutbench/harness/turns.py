"""Timing a question's cases side by side, so that what the machine does to one, it does to all."""

import random
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..libraries import runs_on_jvm
from ..measure.outcomes import Outcome
from ..measure.worker import Message, Worker
from .launcher import Launcher
from .messages import Close, Open, RunCase, Settings, Turn

TURN_SECONDS = 0.003


@dataclass(frozen=True)
class Pace:
    """How many turns a case gets in a round."""

    seconds: float  # that it may take for any number of them
    most: int
    least: int  # unless it is slow
    slow_seconds: float

    def wants_more(self, turns: Sequence[Outcome]) -> bool:
        allowed = self.seconds if len(turns) >= self.least else self.slow_seconds
        return len(turns) < self.most and sum(turn.cost for turn in turns) < allowed


def is_jvm(process: str) -> bool:
    """A process that cases share is named ENGINE-THREADS."""
    return runs_on_jvm(process.partition("-")[0])


@dataclass(frozen=True, eq=False)
class Entrant:
    """A case in one environment."""

    name: str
    case: str
    launcher: Launcher
    process: str
    settings: Settings

    @property
    def worker(self) -> Worker:
        return self.launcher.workers[self.process]

    def start(self, kind: type[RunCase], scratch: Path) -> Outcome:
        (folder := scratch / secrets.token_hex(4)).mkdir()
        return self.ask(kind(self.launcher.suites, self.case, self.settings, str(folder)))

    def ask(self, message: Message[Outcome]) -> Outcome:
        outcome = self.launcher.ask(self.process, message, self.settings["timeout"])
        if outcome.status == "failed":
            self.worker.stop()  # the engine may be left in any state
        return outcome


@dataclass(frozen=True)
class Question:
    entrants: list[Entrant]
    pace: Pace | None  # without one, each is timed in one go


def time_together(question: Question, order: random.Random) -> dict[str, Outcome]:
    """One round of it."""
    outcomes: dict[str, Outcome] = {}
    while left := [entrant for entrant in question.entrants if entrant.name not in outcomes]:
        order.shuffle(left)
        scratch = left[0].launcher.request.workspace.scratch
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
            if question.pace:
                outcomes |= _in_turns(left, question.pace, Path(folder), order)
            else:
                outcomes |= {e.name: e.start(RunCase, Path(folder)) for e in left}
    together = secrets.token_hex(4)
    return {name: replace(outcome, together=together) for name, outcome in outcomes.items()}


def _in_turns(
    entrants: list[Entrant], pace: Pace, scratch: Path, order: random.Random
) -> dict[str, Outcome]:
    """After a failure, those that were open have no outcome: their process may be gone."""
    ended: dict[str, Outcome] = {}
    steps: dict[Entrant, list[Outcome]] = {}

    def given_up(entrant: Entrant, outcome: Outcome) -> dict[str, Outcome]:
        for other in steps:
            other.worker.stop()
        return ended | {entrant.name: outcome}

    for entrant in entrants:
        if (opened := entrant.start(Open, scratch)).status == "ok":
            steps[entrant] = [opened]
        elif opened.status == "failed":
            return given_up(entrant, opened)
        else:
            ended[entrant.name] = opened
    # A case gets as many turns in one environment as in the other.
    while cases := {e.case for e, (_, *turns) in steps.items() if pace.wants_more(turns)}:
        playing = [entrant for entrant in steps if entrant.case in cases]
        for entrant in order.sample(playing, len(playing)):
            steps[entrant].append(turn := entrant.ask(Turn(entrant.case, TURN_SECONDS)))
            if turn.status != "ok":
                return given_up(entrant, turn)
    for entrant, taken in steps.items():
        if (closed := entrant.ask(Close(entrant.case))).status == "failed":
            return given_up(entrant, closed)
        ended[entrant.name] = replace(closed, cost=closed.cost + sum(step.cost for step in taken))
    return ended
