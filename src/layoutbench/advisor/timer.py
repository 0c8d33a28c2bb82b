"""Timing a workload on several files side by side, with every answer checked."""

import itertools
import random
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..cluster.setup import Setup
from ..data.dataset import Dataset
from ..engines import open_session
from ..engines.answers import Reference
from ..engines.operation import Target
from ..engines.queries import Sql
from ..layouts.layout import Stored
from ..layouts.uploads import upload
from ..libraries import display
from ..measure.estimates import lower_quartile
from ..measure.outcomes import Outcome, other_cores, outcome_of
from ..measure.remote import open_remotely
from ..measure.sampling import Sampler, settle, settle_allocator
from ..measure.worker import Caller, Died, Message, Worker, serve, watchdog
from ..resources import usable_cores
from ..storage.location import Location

if TYPE_CHECKING:  # a worker needs no SQL parser
    from ..workload.statement import Statement

Pair = tuple[int, str]  # a kind's number, and an engine
Times = dict[Pair, float]
TURNS, TURN_SECONDS = 2, 0.004  # for each file, so that a slow moment is no one file's loss
ONE_TURN_SECONDS = 0.015  # for a query that is slower
START_SECONDS, JVM_START_SECONDS = 0.6, 15  # of a process, at most
LANES = 2  # processes for each engine, where queries run at once
LEAST_LOAD_SECONDS = 0.1
SLOW_FILE = 10  # a file may take so many times as long as the prepared table may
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
    setup: Setup  # its storage is the folder that the files have been uploaded to


@dataclass
class Timer:
    """The search's only way to a time. Tests give it a stand-in."""

    dataset: Dataset
    engines: list[str]
    threads: int
    scratch: Path
    timeout: float  # for one query
    setup: Setup
    pairs: list[Pair] = field(default_factory=list)  # that can be timed
    problems: dict[Pair, Outcome] = field(default_factory=dict)  # why the others can't
    faults: dict[str, str] = field(default_factory=dict)  # why a file gets no times, by its label
    start_seconds: float = 0.0  # a round's, besides its queries
    others_share: float = 0.0  # of the CPU, that went to other programs in the last round
    _proven: list[Sql] = field(default_factory=list)  # a query of each kind
    _uploaded: set[str] = field(default_factory=set)

    def find_answers(self, queries: Sequence[Statement], seconds: float) -> None:
        """For as many kinds as `seconds` allow, from the first."""
        self._proven = [query.bind(self.dataset) for query in queries]
        started, count = time.monotonic(), len(queries)
        for engine in self.engines:
            end = time.monotonic() + _start_seconds(engine) + seconds / len(self.engines)
            with self._worker() as worker:
                for number, query in enumerate(self._proven):
                    if (
                        number
                        and time.monotonic() > end
                        and self.pairs
                        and engine == self.engines[0]
                    ):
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
        self.start_seconds = min(time.monotonic() - started, sum(map(_start_seconds, self.engines)))

    def time(
        self,
        files: Mapping[str, Stored],
        rounds: Sequence[Sequence[Statement]],
        rough: bool = False,
    ) -> dict[str, list[Times]]:
        """A new process for each engine. A file with a wrong answer gets no times. Over a simulated
        link a query mostly waits, so for `rough` times several run at once."""
        times: dict[str, list[Times]] = {label: [{} for _ in rounds] for label in files}
        bound = [[query.bind(self.dataset) for query in queries] for queries in rounds]
        every, ended = list[Outcome](), threading.Event()
        for label in files.keys() - self._uploaded if self.setup.storage else ():
            upload(files[label], Location(str(self.setup.storage)))
            self._uploaded.add(label)

        def time_kinds(engine: str, numbers: list[int]) -> None:
            with self._worker() as worker:
                for place, number in itertools.product(range(len(rounds)), numbers):
                    if ended.is_set():
                        return
                    usable = {label: files[label] for label in files if label not in self.faults}
                    timed = self._time_kind(worker, (number, engine), bound[place][number], usable)
                    for label, outcome in timed.items():
                        times[label][place][number, engine] = lower_quartile(outcome.samples)
                    every.extend(timed.values())

        kinds = {engine: [n for n, e in self.pairs if e == engine] for engine in self.engines}
        if rough and self.setup.link:
            shares = [(e, kinds[e][lane::LANES]) for e in self.engines for lane in range(LANES)]
            with ThreadPoolExecutor(len(shares)) as pool:
                try:
                    list(pool.map(lambda share: time_kinds(*share), shares))
                finally:
                    ended.set()  # or Ctrl-C would wait for every query
        else:
            for engine, numbers in kinds.items():
                time_kinds(engine, numbers)
        self.others_share = (other_cores(every, LEAST_LOAD_SECONDS) or 0) / usable_cores()
        return {label: times[label] for label in files if label not in self.faults}

    def _time_kind(
        self, worker: Worker, pair: Pair, query: Sql, files: dict[str, Stored]
    ) -> dict[str, Outcome]:
        """For the files that answer rightly. The others' faults are noted."""
        (number, engine), stored = pair, list(files.values())
        answer, *outcomes = self._ask(worker, engine, query, stored)
        if answer.reason:  # these values don't suit the engine, or a file ended it
            outcomes = [self._ask(worker, engine, self._proven[number], [s])[-1] for s in stored]
        by_label = dict(zip(files, outcomes, strict=True))
        for label, outcome in by_label.items():
            if outcome.reason:
                fault = "gives another answer to" if outcome.status == "wrong" else "can't run"
                self.faults[label] = f"{display(engine)} {fault} query {number + 1}"
        return {label: outcome for label, outcome in by_label.items() if not outcome.reason}

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = Worker([sys.executable, "-P"], __name__, self.scratch)
        try:
            yield worker
        finally:
            worker.stop()

    def _ask(self, worker: Worker, engine: str, query: Sql, files: list[Stored]) -> list[Outcome]:
        timeout = self.timeout * (1 + SLOW_FILE * len(files)) + _start_seconds(engine)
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


def _start_seconds(engine: str) -> float:
    return JVM_START_SECONDS if engine == "spark" else START_SECONDS


def _time(request: TimeQuery, caller: Caller) -> list[Outcome]:
    query, setup = request.query, request.setup
    dataset = Dataset(Path(request.table), {}, verify=False, cluster=setup)
    way = Location(setup.storage) if setup.storage else setup.link and setup.simulated
    reference = Reference(
        query, dataset, engine=request.engine, threads=request.threads, steady=bool(request.files)
    )
    samplers: dict[int, Sampler] = {}

    def find_answer() -> Outcome:
        reference.summary()
        return Outcome()

    def warm_up(place: int) -> Outcome:
        target = Target(dataset, request.files[place], request.threads)
        asked = request.engine, query, target
        operation = sessions.enter_context(
            open_remotely(*asked, way) if way else open_session(*asked)
        )
        reference.check(operation.answer(operation.call()))
        settle(operation)
        samplers[place] = Sampler(replace(operation, evidence=None))
        return Outcome()

    settle_allocator()
    with watchdog(request.timeout), ExitStack() as sessions:
        if (answer := outcome_of(find_answer)).reason:
            return [answer]
        outcomes = [outcome_of(partial(warm_up, place)) for place in range(len(request.files))]
        waiting = list(samplers)
        for _ in range(TURNS):
            random.shuffle(waiting)
            waiting = [
                p for p in waiting if min(samplers[p].turn(TURN_SECONDS).samples) < ONE_TURN_SECONDS
            ]
        return [
            answer,
            *(samplers[p].outcome() if p in samplers else o for p, o in enumerate(outcomes)),
        ]


if __name__ == "__main__":
    serve({TimeQuery: _time})
