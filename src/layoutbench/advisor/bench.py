"""Timing a workload on several files side by side, with every answer checked."""

import json
import logging
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..data.dataset import Dataset
from ..engines.answers import SINGLE_TOLERANCE, TOLERANCE
from ..errors import UserError
from ..measure.cores import usable_cores
from ..reporting.names import display
from .summaries import Summary, same
from .workload import Statement

Pair = tuple[int, str]  # a query's number, and an engine
Times = dict[Pair, float]
VARYING = "it samples, is random, depends on the rows' order, or filters a column that holds NaN"
SHORTEST_LOAD_SECONDS = 0.5  # the kernel counts CPU time in steps of 10 ms
log = logging.getLogger("layoutbench")


@dataclass(frozen=True)
class Stored:
    """Files that a query can call `t`."""

    paths: list[str]
    format: str = "parquet"
    hive: bool = False
    reference: bool = False

    @classmethod
    def at(cls, path: Path, *, reference: bool = False) -> "Stored":
        return cls([str(path)], reference=reference)


@dataclass
class Bench:
    workload: list[Statement]
    engines: list[str]
    threads: int
    scratch: Path
    deadline: float  # past which a process is ended
    references: dict[Pair, Summary] = field(default_factory=dict)
    tolerance: float = TOLERANCE
    notes: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # why a file gets no times, by its label
    start_seconds: float = 0.0  # a round's, besides its queries
    loads: list[dict[str, float]] = field(default_factory=list)  # of the last round's processes

    def find_answers(self, dataset: Dataset) -> None:
        """Each engine is its own reference, since dialects differ: it runs each query without
        statistics. An engine that can't, or that answers otherwise with them, sits that query out."""
        if pa.float32() in dataset.schema.types:
            self.tolerance = SINGLE_TOLERANCE
        files = {
            "reference": Stored.at(dataset.path, reference=True),
            "usual": Stored.at(dataset.path),
        }
        problems: dict[int, list[tuple[str, str]]] = defaultdict(list)
        started, count = time.monotonic(), len(self.workload)
        for engine in self.engines:
            cases = self._ask(engine, files, list(range(count)), timed=False)
            for number, (reference, usual) in enumerate(
                zip(cases[:count], cases[count:], strict=True)
            ):
                if error := reference.get("error") or usual.get("error"):
                    detail = error.rstrip(".!")
                    if "Referenced column" in error:
                        detail += f". The table has: {', '.join(dataset.schema.names[:40])}"
                    problems[number].append(
                        (f"{display(engine)} can't run query {number + 1}", detail)
                    )
                elif not same(usual["answer"], reference["answer"], self.tolerance):
                    problems[number].append(
                        (f"{display(engine)}’s answer to query {number + 1} varies", VARYING)
                    )
                else:
                    self.references[number, engine] = reference["answer"]
        self.start_seconds = min(time.monotonic() - started, 0.6 * len(self.engines))
        for found in problems.values():
            if len(found) == len(self.engines):
                raise UserError("{}: {}. Correct it, or leave it out.".format(*found[0]))
            for problem, detail in found:  # an engine's words may hold values, and aren't published
                log.warning(f"{problem}: {detail}.")
                self.notes.append(f"{problem}, so it was timed without that engine.")

    def round(self, files: Mapping[str, Stored]) -> dict[str, Times]:
        """A new process for each engine. A file with a wrong answer gets no times."""
        times: dict[str, Times] = {label: {} for label in files if label not in self.faults}
        self.loads = []
        for engine in self.engines:
            queries = [number for number, other in self.references if other == engine]
            for case in (
                self._ask(engine, {label: files[label] for label in times}, queries)
                if queries
                else ()
            ):
                label, pair = case["label"], (case["query"], engine)
                if "error" in case:
                    self.faults[label] = f"{display(engine)} can't run query {pair[0] + 1}"
                elif not same(case["answer"], self.references[pair], self.tolerance):
                    self.faults[label] = (
                        f"{display(engine)} gives another answer to query {pair[0] + 1}"
                    )
                else:
                    times[label][pair] = case["seconds"]
        return {label: found for label, found in times.items() if label not in self.faults}

    @property
    def others_share(self) -> float:
        """Of the CPU, what went to other programs while the last round was timed."""
        seconds = max(sum(load["seconds"] for load in self.loads), SHORTEST_LOAD_SECONDS)
        return sum(load["others"] for load in self.loads) / seconds / usable_cores()

    def _ask(
        self, engine: str, files: Mapping[str, Stored], queries: list[int], *, timed: bool = True
    ) -> list[dict[str, Any]]:
        request = {
            "engine": engine,
            "threads": self.threads,
            "timed": timed,
            "files": {label: asdict(stored) for label, stored in files.items()},
            "queries": {
                n: {"sql": found.sql, "pieces": found.around_table, "settled": found.settled}
                for n, found in enumerate(self.workload)
                if n in queries
            },
        }
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", f"{__package__}.timer"],
                input=json.dumps(request),
                capture_output=True,
                text=True,
                errors="replace",
                cwd=self.scratch,
                timeout=max(self.deadline - time.monotonic(), 1),
            )
        except subprocess.TimeoutExpired:
            raise UserError(
                f"The queries take {display(engine)} too long to time within the budget. "
                "Raise --budget, or take a part of the table with --rows."
            ) from None
        if done.returncode:
            last = done.stderr.strip().splitlines()[-1:]
            raise UserError(
                f"{display(engine)} ended with status {done.returncode} while it ran the queries"
                f"{''.join(f' ({line})' for line in last)}. If memory ran out, take a part of the "
                "table with --rows; or choose other engines with --engine."
            )
        reply = json.loads(done.stdout)
        self.loads.append(reply["load"])
        return reply["cases"]
