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
from ..results.records import PAIRED, CaseKey, CaseRecord, PairedRuns, Run, pair_up_values
from ..results.undecided import undecided
from ..storage.files import remove, write_text
from .journal import Journal
from .launcher import Launcher
from .machine import describe_machine
from .messages import Discover, Prepared
from .parts import Part, prepared_parts
from .request import Request
from .results import blank_run, noise_of, now, record_of
from .rounds import MOST_ROUNDS, Rounds
from .runner import selected, settings_for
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
QUOTED_LENGTH = 300  # of what an engine said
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
        built = {
            label: _build(label, side, scratch, folder, request)
            for label, side in zip(SIDES, sides, strict=True)
        }
        entrants = [_entrant_name(label, case_id) for label in SIDES for case_id in cases]
        journal = Journal(scratch / "journal", entrants, resume=False)
        job = _Job(built, cases, described, request, Rounds(journal, request.threads), threshold)
        try:
            started = time.monotonic()
            for part in prepared_parts(here, list(cases), usual=False):
                job.time(part, started)
                started = time.monotonic()
        except KeyboardInterrupt:
            _save_interrupted(job)
            raise
    pair = job.runs(job.started_cases())
    job.tell_failures()
    if not compare_runs(pair.a, pair.b).changes:
        reasons = dict.fromkeys(case.reason for case in pair.a.cases + pair.b.cases if case.reason)
        raise UserError(
            f"No case ran on both sides. {'. '.join(reasons)}. Choose other sides or suites."
        )
    _save(job, pair, interrupted=False)
    return pair


def _build(label: str, side: Side, scratch: Path, suites: Path, request: Request) -> Built:
    request.progress(f"Building {label}’s environment", 0)
    built = side.build(scratch / label, suites, request)
    if not built.takes_turns:
        log.warning(
            f"{label}’s commit writes its own files and knows no turns, so each case is timed "
            "on one side and then on the other, which is less precise."
        )
    return built


def _entrant_name(label: str, case_id: str) -> str:
    return f"{label} {case_id}"


@dataclass
class _Job:
    built: dict[str, Built]  # by the side's label
    cases: dict[str, CaseRecord]
    machine: dict[str, str]
    request: Request
    rounds: Rounds
    threshold: float
    prepared: Prepared | None = None  # the latest part's

    def time(self, part: Part, started: float) -> None:
        self.prepared, questions = part.prepared, {}
        for case_id in part.ready:
            if (plan := part.prepared.plans[case_id]).status == "ok":
                questions[self.cases[case_id].key] = self._question(case_id, part.prepared)
            else:
                self.rounds.journal.add({_entrant_name(label, case_id): plan for label in SIDES})
        deadline = math.inf
        if not self.request.precision:
            suites = len({self.cases[case_id].suite for case_id in part.ready})
            seconds = SECONDS_A_SUITE * suites * part.prepared.millions_of_rows
            deadline = started + seconds
            log.warning(
                f"The rounds end when every case is decided, or after about {math.ceil(seconds / 60)} minutes."
            )
        for number in range(MOST_ROUNDS):
            if number < LEAST_ROUNDS:
                pace, end = FIRST_PACE, math.inf
                # A case that one side can't run needs no more rounds on the other.
                left = [q for q in questions.values() if self.rounds.healthy(q) == q.entrants]
            else:
                pace, end = PACE, deadline
                left = self._undecided(questions, deadline)
            if not left or time.monotonic() > end - LEAST_ROUND_SECONDS:
                break
            if all(built.takes_turns for built in self.built.values()):
                left = [replace(question, pace=pace) for question in left]
            stage = f"Round {number + 1}: {len(left)} of {len(questions)} cases"
            self.rounds.run(number, left, partial(self.request.progress, stage), end)

    def started_cases(self) -> list[str]:
        return [c for c in self.cases if all(self._outcomes(label, c) for label in SIDES)]

    def can_be_judged(self, case_id: str) -> bool:
        """Whether it has the pairs of rounds for an interval, or can't have them."""
        a, b = (self._outcomes(label, case_id) for label in SIDES)
        return len(a) == len(b) >= LEAST_ROUNDS or any(o.status != "ok" for o in a + b)

    def runs(self, case_ids: list[str]) -> PairedRuns:
        prepared, finished = self.prepared, now()
        assert prepared
        noise = noise_of(self.rounds.journal.outcomes, self.rounds.control)

        def run(label: str) -> Run:
            built = self.built[label]
            records = [record_of(self.cases[c], self._excused(label, c)) for c in case_ids]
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

        a, b = map(run, SIDES)
        pair_up_values(a.cases + b.cases)
        return PairedRuns(a, b)

    def tell_failures(self) -> None:
        """What an engine said goes to the terminal alone, once for each way to fail."""
        titles = defaultdict(list)
        for name, outcomes in self.rounds.journal.outcomes.items():
            if outcomes and (words := last_words(outcomes[-1].detail or "")):
                label, _, case_id = name.partition(" ")
                titles[label, words[0][:QUOTED_LENGTH]].append(self.cases[case_id].title)
        for (label, said), (first, *others) in titles.items():
            more = f" and {len(others)} more" if others else ""
            log.warning(f"In {label}, {first}{more}: {said}")

    def _question(self, case_id: str, prepared: Prepared) -> Question:
        process, file = prepared.plans[case_id].process, prepared.files.get(case_id)
        settings = settings_for(self.request, prepared, process, {"file": file})
        entrants = [
            Entrant(_entrant_name(label, case_id), case_id, built.launcher, process, settings)
            for label, built in self.built.items()
        ]
        return Question(entrants, pace=None)

    def _undecided(self, questions: dict[CaseKey, Question], deadline: float) -> list[Question]:
        """All that seem to have changed, and as many of the others as a round can afford."""
        pair = self.runs(self.started_cases())
        comparison = compare_runs(pair.a, pair.b, self.threshold)
        suspects, others = (
            [questions[key] for key in keys if key in questions]
            for keys in undecided(comparison, self.threshold)
        )
        spare = max((deadline - time.monotonic()) * ROUND_SHARE, LEAST_ROUND_SECONDS)
        return suspects + self.rounds.affordable(others, spare)

    def _outcomes(self, label: str, case_id: str) -> list[Outcome]:
        return self.rounds.journal.outcomes[_entrant_name(label, case_id)]

    def _excused(self, label: str, case_id: str) -> list[Outcome]:
        """An old release may lack what today's adapters ask for. What the other side's can do,
        a newer one must do too."""
        outcomes = self._outcomes(label, case_id)
        if [outcome.status for outcome in outcomes] != ["failed"]:
            return outcomes
        (other,) = set(SIDES) - {label}
        other_ran = self._outcomes(other, case_id)[-1].status == "ok"
        newer = self.built[other].libraries if other_ran else library_versions()
        if not (releases := self.built[label].older_than(newer)):
            return outcomes
        return [replace(outcomes[0], status="skipped", reason=f"It can't be run with {releases}")]


def _timed_cases(launcher: Launcher, pattern: str) -> dict[str, CaseRecord]:
    """Both sides read the same files, so there are no sizes to compare."""
    try:
        timed = [b for b in launcher.ask_untimed(Discover(launcher.suites)) if b["type"] == "time"]
    finally:
        launcher.stop()
    if not (cases := selected(Benchmarks(Config(), timed, pattern))):
        raise UserError("No timed case matches. `layoutbench export` shows the cases' names.")
    return cases


def _save_interrupted(job: _Job) -> None:
    if judged := [case_id for case_id in job.started_cases() if job.can_be_judged(case_id)]:
        pair = job.runs(judged)
        if changes := compare_runs(pair.a, pair.b).changes:
            _save(job, pair, interrupted=True)
            log.warning(
                f"Interrupted. The finished rounds of {len(changes)} of {len(job.cases)} cases "
                "were saved. `layoutbench report` shows them."
            )
            return
    log.warning(f"Interrupted before any case had {LEAST_ROUNDS} rounds, so nothing was saved.")


def _save(job: _Job, pair: PairedRuns, *, interrupted: bool) -> None:
    """Only the same comparison of the same cases replaces it, and never one that was cut short."""
    a, b = pair.a, pair.b
    folder = job.request.workspace.results / a.machine_name
    sides = [(side.commit, side.changes, side.libraries) for side in (a, b)]
    rest = a.python, a.dataset, a.hardware, a.threads, [case.key for case in job.cases.values()]
    name = f"{a.commit[:8]}-{b.commit[:8]}-{short_hash(sides, rest)}"
    whole, cut_short = folder / f"{name}.{PAIRED}", folder / f"{name}-interrupted.{PAIRED}"
    if not (folder / "machine.json").exists():
        write_text(
            folder / "machine.json", json.dumps({**a.machine, "version": Machine.api_version})
        )
    if interrupted:
        pair.save(cut_short)
    else:
        pair.save(whole)
        remove(cut_short)
