"""Timing a workload on several files side by side, with every answer checked."""

import logging
import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from ..data.dataset import Dataset
from ..engines import open_session
from ..engines.answers import Reference
from ..engines.operation import Target
from ..engines.queries import Sql
from ..errors import UserError
from ..layouts.layout import Stored
from ..libraries import display
from ..measure.outcomes import Outcome, other_cores, outcome_of
from ..measure.sampling import Sampler, settle_allocator
from ..measure.worker import SAMPLING, Caller, Died, Message, Worker, serve, watchdog
from ..resources import usable_cores

Pair = tuple[int, str]  # a query's number, and an engine
Times = dict[Pair, float]
PASSES = 2  # over all the files, so that a slow moment is no one file's loss
ONE_PASS_SECONDS = 0.25  # for a query that is slower
START_SECONDS = 0.6  # of a process, at most
LEAST_PROCESS_SECONDS = 15  # even past the deadline: a slow start is no fault of the queries
LEAST_LOAD_SECONDS = 0.1
log = logging.getLogger("layoutbench")


@dataclass(frozen=True)
class TimeQuery(Message[Outcome]):
    do, reply = "time", Outcome

    engine: str
    threads: int
    table: str  # the prepared one
    query: Sql
    stored: Stored | None  # None asks only for the reference answer
    timeout: float


@dataclass
class Timer:
    """The search's only way to a time. Tests give it a stand-in."""

    dataset: Dataset
    queries: list[Sql]
    engines: list[str]
    threads: int
    scratch: Path
    deadline: float  # past which a process is ended
    pairs: list[Pair] = field(default_factory=list)  # that can be timed
    notes: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # why a file gets no times, by its label
    start_seconds: float = 0.0  # a round's, besides its queries
    others_share: float = 0.0  # of the CPU, that went to other programs in the last round

    def find_answers(self) -> None:
        problems: dict[int, list[tuple[str, str | None]]] = defaultdict(list)
        started = time.monotonic()
        for engine, worker in self._workers():
            for number in range(len(self.queries)):
                outcome = self._ask(worker, (number, engine), None)
                if outcome.reason:
                    problem = outcome.reason.replace("the query", f"query {number + 1}")
                    problems[number].append((problem, outcome.detail))
                else:
                    self.pairs.append((number, engine))
        self.start_seconds = min(time.monotonic() - started, START_SECONDS * len(self.engines))
        for found in problems.values():
            if len(found) == len(self.engines):
                raise UserError("{}: {}. Correct it, or leave it out.".format(*found[0]))
            for problem, detail in found:  # an engine's words may hold values, and aren't published
                log.warning(f"{problem}: {detail}.")
                self.notes.append(f"{problem}, so it was timed without that engine.")

    def round(self, files: Mapping[str, Stored]) -> dict[str, Times]:
        """A new process for each engine. A file with a wrong answer gets no times."""
        samples: dict[tuple[str, Pair], list[float]] = defaultdict(list)
        outcomes = []
        for engine, worker in self._workers():
            cases = [(label, pair) for label in files for pair in self.pairs if pair[1] == engine]
            for label, pair in (c for _ in range(PASSES) for c in random.sample(cases, len(cases))):
                if label in self.faults or min(samples[label, pair], default=0) > ONE_PASS_SECONDS:
                    continue
                outcomes.append(outcome := self._ask(worker, pair, files[label]))
                samples[label, pair] += outcome.samples
                if outcome.reason:
                    fault = "gives another answer to" if outcome.status == "wrong" else "can't run"
                    self.faults[label] = f"{display(engine)} {fault} query {pair[0] + 1}"
        self.others_share = (other_cores(outcomes, LEAST_LOAD_SECONDS) or 0) / usable_cores()
        return {
            label: {pair: statistics.median_low(samples[label, pair]) for pair in self.pairs}
            for label in files
            if label not in self.faults
        }

    def _workers(self) -> Iterator[tuple[str, Worker]]:
        for engine in self.engines:
            self.deadline = max(self.deadline, time.monotonic() + LEAST_PROCESS_SECONDS)
            worker = Worker([sys.executable, "-P"], __name__, self.scratch)
            try:
                yield engine, worker
            finally:
                worker.stop()

    def _ask(self, worker: Worker, pair: Pair, stored: Stored | None) -> Outcome:
        (number, engine), timeout = pair, max(self.deadline - time.monotonic(), 1)
        table, query = str(self.dataset.path), self.queries[number]
        try:
            return worker.ask(TimeQuery(engine, self.threads, table, query, stored, timeout))
        except Died as death:
            if time.monotonic() > self.deadline:
                raise UserError(
                    f"The queries take {display(engine)} too long to time within the budget. "
                    "Raise --budget, or take a part of the table with --rows."
                ) from None
            status, output = death.args
            said = "".join(f" ({line})" for line in output.strip().splitlines()[-1:])
            raise UserError(
                f"{display(engine)} ended with status {status} while it ran the queries{said}. If memory "
                "ran out, take a part of the table with --rows; or choose other engines with --engine."
            ) from None


def _time(request: TimeQuery, caller: Caller) -> Outcome:
    dataset, query = Dataset(Path(request.table), {}, verify=False), request.query
    reference = Reference(query, dataset, engine=request.engine, threads=request.threads)

    def attempt() -> Outcome:
        if not request.stored:
            reference.summary()
            return Outcome()
        with open_session(
            request.engine, query, Target(dataset, request.stored, request.threads)
        ) as operation:
            reference.check(operation.answer(operation.call()))
            return Sampler(operation).as_asv_does(
                SimpleNamespace(**SAMPLING | {"least_samples": 1})
            )

    settle_allocator()
    with watchdog(request.timeout):
        return outcome_of(attempt)


if __name__ == "__main__":
    serve({TimeQuery: _time})
