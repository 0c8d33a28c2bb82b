"""Which case is timed when, and in which process."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ..measure.control import control_seconds
from ..progress import Progress
from .journal import Journal
from .launcher import Launcher
from .messages import Settings

CONTROL_EVERY = 1.0
# After the rounds that every case gets, these go to the cases that gain most for their cost.
EXTRA_ROUNDS = 2
EXTRA_ROUND_SHARE = 0.12  # of the time of a whole round
# Rounds can agree by luck, so no case is taken to vary by less than this.
LEAST_SPREAD = 0.05


@dataclass
class Rounds:
    launcher: Launcher
    journal: Journal
    processes: dict[str, str]  # cases with the same name here share a process in each round
    settings: Settings
    progress: Progress
    control: list[float] = field(default_factory=list)
    _control_due = 0.0

    def run(self, wanted: dict[str, int], *, extra: bool) -> None:
        """Give each case its wanted rounds. Every round goes through all the engines, so that
        a slow minute on the machine is no one engine's loss."""
        rounds = max(wanted.values(), default=0)
        shares = [1.0] * rounds + [EXTRA_ROUND_SHARE] * (EXTRA_ROUNDS * extra)
        try:
            for number, share in enumerate(shares):
                if number < rounds:
                    cases = [c for c in wanted if self._done(c) <= number < wanted[c]]
                else:
                    cases = self._noisiest([c for c in wanted if wanted[c] > 1], number)

                def report(done: float, before: float = sum(shares[:number])) -> None:
                    self.progress("Timing", (before + share * done) / sum(shares))  # noqa: B023

                self._round([c for c in cases if self._healthy(c)], number, report)
        finally:
            self.launcher.worker.stop()

    def _round(self, cases: list[str], number: int, report: Callable[[float], None]) -> None:
        order = random.Random(number).sample(cases, len(cases))
        by_process = defaultdict(list)
        for case_id in order:
            by_process[self.processes[case_id]].append(case_id)
        done = 0
        for group in by_process.values():
            for case_id in group:
                report(done / len(cases))
                self._watch_machine()
                outcome = self.launcher.run(case_id, self.settings)
                self.journal.add(case_id, outcome)
                if outcome.status == "failed":
                    self.launcher.worker.stop()  # the engine may be left in any state
                done += 1
            self.launcher.worker.stop()

    def _noisiest(self, cases: list[str], number: int) -> list[str]:
        outcomes = self.journal.outcomes
        cost = {c: min(o.cost for o in outcomes[c]) for c in cases if self._healthy(c)}

        def gain(case_id: str) -> float:
            rounds = [statistics.median_low(outcome.samples) for outcome in outcomes[case_id]]
            spread = statistics.variance(map(math.log, rounds)) + LEAST_SPREAD**2
            return spread / (len(rounds) * (len(rounds) + 1)) / cost[case_id]

        budget = EXTRA_ROUND_SHARE * sum(cost.values())
        chosen = []
        for case_id in sorted(cost, key=gain, reverse=True):
            if cost[case_id] <= budget and self._done(case_id) <= number:
                budget -= cost[case_id]
                chosen.append(case_id)
        return chosen

    def _done(self, case_id: str) -> int:
        return len(self.journal.outcomes[case_id])

    def _healthy(self, case_id: str) -> bool:
        return all(outcome.status == "ok" for outcome in self.journal.outcomes[case_id])

    def _watch_machine(self) -> None:
        if time.monotonic() >= self._control_due:
            self.control.append(control_seconds(self.settings["threads"]))
            self._control_due = time.monotonic() + CONTROL_EVERY
