"""`compare --run`: two environments, whose cases are called in turn so that drift cancels."""

import json
import logging
import math
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from asv.benchmarks import Benchmarks
from asv.config import Config
from asv.machine import Machine

from ..errors import UserError, last_words
from ..libraries import library_versions
from ..measure.outcomes import Outcome
from ..naming import short_hash
from ..results.comparison import compare_runs
from ..results.records import PAIRED, CaseRecord, PairedRuns, Run, pair_up_values
from ..results.undecided import undecided
from ..storage.files import write_text
from .journal import Journal
from .launcher import Launcher
from .machine import describe_machine
from .messages import Discover, Prepared
from .request import Request
from .results import blank_run, noise_of, now, record_of
from .rounds import MOST_ROUNDS, Rounds
from .runner import prepared_parts, selected, settings_for
from .sides import Built, Side
from .suites import chosen_suites, gathered, pattern_for
from .turns import Entrant, Pace, Question

# Two brief rounds of every case show where the time is best spent.
FIRST_PACE = Pace(seconds=0.02, most=6, least=2, slow_seconds=0.06)
PACE = Pace(seconds=0.06, most=16, least=4, slow_seconds=0.15)
LEAST_ROUNDS = 2
DEFAULT_PRECISION = 5.0
SECONDS_A_SUITE = 165  # for up to a million rows, unless a precision is asked for
ROUND_SHARE = 0.1  # of the time that is left, for a round's cases that show no sign of a change
LEAST_ROUND_SECONDS = 3  # in less, a round does little but start its processes
SIDES = "A", "B"
log = logging.getLogger("layoutbench")


def run_paired(
    a: str,
    b: str,
    request: Request,
    names: Sequence[str],
    only: str | None,
    machine: str | None,
    threshold: float,
) -> PairedRuns:
    workspace, described = request.workspace, describe_machine(machine)
    sides = [Side.parse(text, workspace) for text in (a, b)]
    suites = chosen_suites(workspace, names, request.cluster, brief=True, with_queries=False)
    with workspace.exclusive(), gathered(suites, {}) as folder, workspace.temporary() as scratch:
        here = Launcher([sys.executable, "-P"], folder, request)
        cases = _timed_cases(here, pattern_for(suites, only))
        built = []
        for label, side in zip(SIDES, sides, strict=True):
            request.progress(f"Building {label}’s environment", 0)
            built.append(side.build(scratch / label, folder, request))
            if not built[-1].takes_turns:
                log.warning(
                    f"{label}’s commit writes its own files and knows no turns, so each case is timed "
                    "on one side and then on the other, which is less precise."
                )
        entrants = [f"{label} {case_id}" for label in SIDES for case_id in cases]
        journal = Journal(scratch / "journal", entrants, resume=False)
        job = _Job(built, cases, described, request, Rounds(journal, request.threads), threshold)
        started = time.monotonic()
        for prepared, ready in prepared_parts(here, list(cases), usual=False):
            pair = job.time(prepared, ready, started)
            started = time.monotonic()
    job.tell_failures()
    if not compare_runs(pair.a, pair.b).changes:
        reasons = dict.fromkeys(case.reason for case in pair.a.cases + pair.b.cases if case.reason)
        raise UserError(
            f"No case ran on both sides. {'. '.join(reasons)}. Choose other sides or suites."
        )
    _save(pair, workspace.results / described["machine"])
    return pair


@dataclass
class _Job:
    built: list[Built]
    cases: dict[str, CaseRecord]
    machine: dict[str, str]
    request: Request
    rounds: Rounds
    threshold: float

    def time(self, prepared: Prepared, ready: list[str], started: float) -> PairedRuns:
        """One part of the cases. The result has the earlier parts too."""
        questions = {}
        for case_id in ready:
            if (plan := prepared.plans[case_id]).status == "ok":
                questions[self.cases[case_id].key] = self._question(case_id, prepared)
            else:
                self.rounds.journal.add({f"{label} {case_id}": plan for label in SIDES})
        suites = len({self.cases[case_id].suite for case_id in ready})
        seconds = SECONDS_A_SUITE * suites * max(1, prepared.dataset.rows / 1e6)
        deadline = math.inf if self.request.precision else started + seconds
        if not self.request.precision:
            log.warning(
                f"The rounds end when every case is decided, or after about {math.ceil(seconds / 60)} minutes."
            )
        for number in range(MOST_ROUNDS):
            end = deadline if number >= LEAST_ROUNDS else math.inf
            if number < LEAST_ROUNDS:
                # A case that one side can't run needs no more rounds on the other.
                left = [q for q in questions.values() if self.rounds.healthy(q) == q.entrants]
            else:
                pair = self._runs(prepared)
                suspects, others = (
                    [questions[key] for key in keys if key in questions]
                    for keys in undecided(
                        compare_runs(pair.a, pair.b, self.threshold), self.threshold
                    )
                )
                spare = max((end - time.monotonic()) * ROUND_SHARE, LEAST_ROUND_SECONDS)
                left = suspects + self.rounds.affordable(others, spare)
            if not left or time.monotonic() > end - LEAST_ROUND_SECONDS:
                break
            pace = FIRST_PACE if number < LEAST_ROUNDS else PACE
            if all(built.takes_turns for built in self.built):
                left = [replace(question, pace=pace) for question in left]
            stage = f"Round {number + 1}: {len(left)} of {len(questions)} cases"
            self.rounds.run(number, left, partial(self.request.progress, stage), end)
        return self._runs(prepared)

    def tell_failures(self) -> None:
        """What an engine said goes to the terminal alone, once for each way to fail."""
        titles = defaultdict(list)
        for name, outcomes in self.rounds.journal.outcomes.items():
            if outcomes and (words := last_words(outcomes[-1].detail or "")):
                label, _, case_id = name.partition(" ")
                titles[label, words[0][:300]].append(self.cases[case_id].title)
        for (label, said), (first, *others) in titles.items():
            more = f" and {len(others)} more" if others else ""
            log.warning(f"In {label}, {first}{more}: {said}")

    def _question(self, case_id: str, prepared: Prepared) -> Question:
        settings = settings_for(self.request, prepared, {"file": prepared.files.get(case_id)})
        process = prepared.plans[case_id].process
        entrants = [
            Entrant(f"{label} {case_id}", case_id, built.launcher, process, settings)
            for label, built in zip(SIDES, self.built, strict=True)
        ]
        return Question(entrants, pace=None)

    def _runs(self, prepared: Prepared) -> PairedRuns:
        outcomes, finished = self.rounds.journal.outcomes, now()
        noise = noise_of(outcomes, self.rounds.control)

        def excused(label: str, case_id: str) -> list[Outcome]:
            """An old release may lack what today's adapters ask for. What the other side's can do,
            a newer one must do too."""
            (other,) = set(SIDES) - {label}
            own, rival = (self.built[SIDES.index(name)] for name in (label, other))
            found, others = (outcomes[f"{name} {case_id}"] for name in (label, other))
            if [outcome.status for outcome in found] != ["failed"]:
                return found
            newer = rival.libraries if others[-1].status == "ok" else library_versions()
            if not (releases := own.older_than(newer)):
                return found
            return [replace(found[0], status="skipped", reason=f"It can't be run with {releases}")]

        def run(label: str, built: Built) -> Run:
            records = [
                record_of(case, excused(label, case_id))
                for case_id, case in self.cases.items()
                if outcomes[f"{label} {case_id}"]
            ]
            return replace(
                blank_run(self.machine, built.side.revision, self.request, prepared),
                finished=finished,
                launcher=PAIRED,
                libraries=built.libraries,
                # Drift reaches both sides alike.
                noise={record.suite: replace(noise, drift=None) for record in records},
                cases=records,
                precision=self.request.precision or DEFAULT_PRECISION,
            )

        a, b = map(run, SIDES, self.built, strict=True)
        pair_up_values(a.cases + b.cases)
        return PairedRuns(a, b)


def _timed_cases(launcher: Launcher, pattern: str) -> dict[str, CaseRecord]:
    """Both sides read the same files, so there are no sizes to compare."""
    try:
        timed = [b for b in launcher.ask_untimed(Discover(launcher.suites)) if b["type"] == "time"]
    finally:
        launcher.stop()
    if not (cases := selected(Benchmarks(Config(), timed, pattern))):
        raise UserError("No timed case matches. `layoutbench export` shows the cases' names.")
    return cases


def _save(pair: PairedRuns, folder: Path) -> None:
    """Only the same comparison of the same cases replaces it."""
    a, b = pair.a, pair.b
    sides = [(side.commit, side.changes, side.libraries) for side in (a, b)]
    rest = a.python, a.dataset, a.hardware, a.threads, [case.key for case in a.cases]
    if not (folder / "machine.json").exists():
        write_text(
            folder / "machine.json", json.dumps({**a.machine, "version": Machine.api_version})
        )
    pair.save(folder / f"{a.commit[:8]}-{b.commit[:8]}-{short_hash(sides, rest)}.{PAIRED}")
