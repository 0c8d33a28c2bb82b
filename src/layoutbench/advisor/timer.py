"""Timing a workload on several files side by side, with every answer checked."""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..cluster.setup import Setup
from ..data.dataset import Dataset
from ..engines.answers import Reference
from ..engines.operation import Target
from ..engines.queries import Sql
from ..errors import UserError
from ..layouts.layout import Stored
from ..layouts.uploads import upload
from ..libraries import display
from ..measure.estimates import lower_quartile
from ..measure.outcomes import Outcome, other_cores, outcome_of
from ..measure.remote import open_by
from ..measure.sampling import Sampler, settle, settle_allocator
from ..measure.worker import Caller, Died, Message, Worker, serve, watchdog
from ..resources import usable_cores
from ..storage.location import Location

if TYPE_CHECKING:  # a worker needs no SQL parser
    from ..workload.statement import Statement

Pair = tuple[int, str]  # a kind's number, and an engine
Times = dict[Pair, float]
TURNS, TURN_SECONDS = 2, 0.004  # for each file, so that a slow moment is no one file's loss
ONE_TURN_SECONDS, REMOTE_TURN_SECONDS = 0.015, 0.25  # for a query that is slower
LEAST_LOAD_SECONDS = 0.1
SLOW_FILE = 10  # a file may take so many times as long as the prepared table may
# A process may take so many times as long to start as the first ones did, and they so many seconds.
SLOW_START, MOST_START_SECONDS = 4, 300
NO_TIME = "The budget left no time for it"


@dataclass(frozen=True)
class TimeQuery(Message[list[Outcome]]):
    """The first outcome is that of finding the right answer. One for each file follows."""

    do, reply = "time", list[Outcome]

    engine: str
    threads: int
    table: str  # the prepared one
    query: Sql
    files: list[Stored]
    timeout: float
    # Its storage is the folder that the files have been uploaded to.
    setup: Setup = field(default_factory=Setup)


@dataclass
class Timer:
    """The search's only way to a time. Tests give it a stand-in."""

    dataset: Dataset
    engines: list[str]
    threads: int
    scratch: Path
    timeout: float  # for one query
    setup: Setup = field(default_factory=Setup)
    pairs: list[Pair] = field(default_factory=list)  # that can be timed
    problems: dict[Pair, Outcome] = field(default_factory=dict)  # why the others can't
    faults: dict[str, str] = field(default_factory=dict)  # why a file gets no times, by its label
    start_seconds: float = 0.0  # a round's, for starting the engines
    others_share: float = 0.0  # of the CPU, that went to other programs in the last round
    _proven: list[Sql] = field(default_factory=list)  # a query of each kind
    _uploaded: set[str] = field(default_factory=set)

    def find_answers(self, queries: Sequence[Statement], seconds: float) -> None:
        """For as many kinds as `seconds` allow, from the first. The engines' start isn't counted."""
        self._proven = [query.bind(self.dataset) for query in queries]
        count = len(queries)
        for engine, worker in self._workers():
            self.start_seconds += self._start(worker, engine)
            end = time.monotonic() + seconds / len(self.engines)
            for number, query in enumerate(self._proven):
                if number and time.monotonic() > end and self.pairs and engine == self.engines[0]:
                    count = min(count, number)
                outcome = (
                    self._ask(worker, engine, query, [])[0]
                    if number < count
                    else Outcome("skipped", NO_TIME)
                )
                if outcome.reason:
                    self.problems[number, engine] = outcome
                else:
                    self.pairs.append((number, engine))

    def time(
        self, files: Mapping[str, Stored], rounds: Sequence[Sequence[Statement]]
    ) -> dict[str, list[Times]]:
        """A new process for each engine. A file with a wrong answer gets no times."""
        times: dict[str, list[Times]] = defaultdict(lambda: [{} for _ in rounds])
        bound = [[query.bind(self.dataset) for query in queries] for queries in rounds]
        every = []
        for label in files.keys() - self._uploaded if self.setup.storage else ():
            upload(files[label], Location(str(self.setup.storage)))
            self._uploaded.add(label)
        for engine, worker in self._workers():
            for place, number in (
                (p, n) for p in range(len(rounds)) for n, e in self.pairs if e == engine
            ):
                labels = [label for label in files if label not in self.faults]
                stored = [files[label] for label in labels]
                answer, *outcomes = self._ask(worker, engine, bound[place][number], stored)
                if answer.reason:  # these values don't suit the engine, or a file ended it
                    outcomes = [
                        self._ask(worker, engine, self._proven[number], [s])[-1] for s in stored
                    ]
                for label, outcome in zip(labels, outcomes, strict=True):
                    if outcome.reason:
                        fault = (
                            "gives another answer to" if outcome.status == "wrong" else "can't run"
                        )
                        self.faults[label] = f"{display(engine)} {fault} query {number + 1}"
                    else:
                        times[label][place][number, engine] = lower_quartile(outcome.samples)
                every += outcomes
        self.others_share = (other_cores(every, LEAST_LOAD_SECONDS) or 0) / usable_cores()
        return {label: times[label] for label in files if label not in self.faults}

    def _workers(self) -> Iterator[tuple[str, Worker]]:
        for engine in self.engines:
            worker = Worker([sys.executable, "-P"], __name__, self.scratch)
            try:
                yield engine, worker
            finally:
                worker.stop()

    def _start(self, worker: Worker, engine: str) -> float:
        """The seconds until a new process answers a query that reads no rows."""
        text, started = "SELECT 1", time.monotonic()
        query = Sql(text, text, (text,), settled=None, filtered=(), asked=time.time())
        self._ask(worker, engine, query, [], MOST_START_SECONDS)
        if (seconds := time.monotonic() - started) > MOST_START_SECONDS:
            raise UserError(
                f"{display(engine)} didn't start within {MOST_START_SECONDS} s. Close other "
                "programs, or choose another --engine."
            )
        return seconds

    def _ask(
        self, worker: Worker, engine: str, query: Sql, files: list[Stored], timeout: float = 0
    ) -> list[Outcome]:
        if not timeout:
            timeout = self.timeout * (1 + SLOW_FILE * len(files)) + SLOW_START * self.start_seconds
        started = time.monotonic()
        try:
            return worker.ask(
                TimeQuery(
                    engine, self.threads, str(self.dataset.path), query, files, timeout, self.setup
                )
            )
        except Died as death:
            if time.monotonic() > started + timeout:
                return [
                    Outcome(
                        "failed",
                        f"{display(engine)} took over {timeout:.0f} s for it. Raise --budget",
                    )
                ]
            status, output = death.args
            reason = f"{display(engine)} ended with status {status}. If memory ran out, take a part of the table with --rows"
            return [Outcome("failed", reason, "".join(output.strip().splitlines()[-1:]))]


def _time(request: TimeQuery, caller: Caller) -> list[Outcome]:
    query, setup = request.query, request.setup
    dataset = Dataset(Path(request.table), {}, verify=False, cluster=setup)
    way = Location(setup.storage) if setup.storage else setup.simulated if setup.link else None
    reference = Reference(
        query, dataset, engine=request.engine, threads=request.threads, steady=bool(request.files)
    )
    samplers: dict[int, Sampler] = {}

    def find_answer() -> Outcome:
        reference.summary()
        return Outcome()

    def warm_up(place: int) -> Outcome:
        target = Target(dataset, request.files[place], request.threads)
        operation = sessions.enter_context(open_by(way, request.engine, query, target))
        reference.check(operation.answer(operation.call()))
        settle(operation)
        samplers[place] = Sampler(replace(operation, evidence=None))
        return Outcome()

    settle_allocator()
    with watchdog(request.timeout), ExitStack() as sessions:
        if (answer := outcome_of(find_answer)).reason:
            return [answer]
        outcomes = [outcome_of(partial(warm_up, place)) for place in range(len(request.files))]
        waiting, slow = list(samplers), REMOTE_TURN_SECONDS if way else ONE_TURN_SECONDS
        for _ in range(TURNS):
            random.shuffle(waiting)
            waiting = [p for p in waiting if min(samplers[p].turn(TURN_SECONDS).samples) < slow]
        return [
            answer,
            *(samplers[p].outcome() if p in samplers else o for p, o in enumerate(outcomes)),
        ]


if __name__ == "__main__":
    serve({TimeQuery: _time})
