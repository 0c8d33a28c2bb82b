"""Which question is timed when, and in which processes."""

import math
import random
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..measure.control import control_seconds
from ..measure.estimates import lower_quartile
from ..measure.worker import Worker
from .journal import Journal
from .turns import Entrant, Question, is_jvm, time_together

CONTROL_EVERY = 1.0  # seconds
MOST_ROUNDS = 30
# Rounds can agree by luck, so no case is taken to vary by less than this.
LEAST_SPREAD = 0.05


@dataclass
class Rounds:
    journal: Journal
    threads: int
    control: list[float] = field(default_factory=list)
    _control_due = 0.0

    def run(
        self,
        number: int,
        questions: Sequence[Question],
        report: Callable[[float], object],
        deadline: float = math.inf,
    ) -> None:
        """One round, in new processes. It goes through all the engines, so that a slow minute on
        the machine is no one engine's loss."""
        order = random.Random(number)
        due = [replace(q, entrants=found) for q in questions if (found := self._due(q, number))]
        by_workers: dict[frozenset[Worker], list[Question]] = defaultdict(list)
        for question in order.sample(due, len(due)):
            by_workers[frozenset(e.worker for e in question.entrants)].append(question)
        # Questions that span engines come first, while the workers that must wait hold little.
        queue = [q for crew in sorted(by_workers, key=len, reverse=True) for q in by_workers[crew]]
        uses = Counter(entrant.worker for question in queue for entrant in question.entrants)
        cases = uses.total()
        try:
            for question in queue:
                if time.monotonic() + self.cost(question) > deadline:
                    continue
                report(1 - uses.total() / cases)
                # A JVM compiles in the background, which would pass for the machine's drift.
                if not any(is_jvm(entrant.process) for entrant in question.entrants):
                    self._watch_machine()
                self.journal.add(time_together(question, order))
                uses.subtract(entrant.worker for entrant in question.entrants)
                for entrant in question.entrants:
                    if not uses[entrant.worker]:
                        entrant.worker.stop()
        finally:
            for worker in uses:
                worker.stop()

    def cost(self, question: Question) -> float:
        """Of another round, in seconds."""
        each = (self.journal.outcomes[entrant.name] for entrant in self.healthy(question))
        return sum(min((outcome.cost for outcome in found), default=0) for found in each)

    def best_value(self, questions: Sequence[Question], seconds: float) -> list[Question]:
        """Those whose uncertainty another round would cut most, for about so much time."""

        def gain(entrant: Entrant) -> float:
            rounds = [lower_quartile(o.samples) for o in self.journal.outcomes[entrant.name]]
            spread = statistics.variance(map(math.log, rounds)) + LEAST_SPREAD**2
            return spread / (len(rounds) * (len(rounds) + 1))

        def gain_a_second(question: Question) -> float:
            return sum(map(gain, self.healthy(question))) / self.cost(question)

        alive = [question for question in questions if self.cost(question)]
        return self.affordable(sorted(alive, key=gain_a_second, reverse=True), seconds)

    def affordable(self, questions: Sequence[Question], seconds: float) -> list[Question]:
        """As many as fit, the first ones first."""
        chosen = []
        for question in questions:
            if self.cost(question) <= seconds:
                seconds -= self.cost(question)
                chosen.append(question)
        return chosen

    def healthy(self, question: Question) -> list[Entrant]:
        outcomes = self.journal.outcomes
        return [e for e in question.entrants if all(o.status == "ok" for o in outcomes[e.name])]

    def _due(self, question: Question, number: int) -> list[Entrant]:
        """A run that is resumed has had some rounds already."""
        return [e for e in self.healthy(question) if len(self.journal.outcomes[e.name]) <= number]

    def _watch_machine(self) -> None:
        if time.monotonic() >= self._control_due:
            self.control.append(control_seconds(self.threads))
            self._control_due = time.monotonic() + CONTROL_EVERY
