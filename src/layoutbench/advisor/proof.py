"""The measurement that advice reports: afresh, and on values that the search didn't use."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..measure.estimates import Estimate, estimate_all, geometric_mean, paired_values
from ..measure.verdicts import ROUGHLY, SAME_WITHIN
from ..resources import BUSY_SHARE
from .advice import Measured
from .search import Search
from .timer import Pair, Times
from .trials import Trial

LEAST_ROUNDS, PLANNED_ROUNDS, ENOUGH_ROUNDS, MOST_ROUNDS = 2, 3, 5, 10
# A query waits for its slowest thread, so it loses more than the share that others take.
CALM_SHARE = 0.05
NEXT_ROUND_COST = 1.1  # over the last one
MOST_SLOWDOWN = SAME_WITHIN
OUT_OF_THE_RACE = 1.5  # times the leader's time
SAME_SPEED = 1.04  # within which the smaller file wins


class Change(NamedTuple):
    before: Estimate
    after: Estimate

    @property
    def speedup(self) -> Measured:
        return Measured.of(self.before / self.after)


@dataclass
class Proof:
    search: Search
    files: list[Trial]  # besides the input
    busy_share: float = 0
    _shares: dict[int, float] = field(default_factory=dict)  # of the CPU that others took, by round

    def run(self, deadline: float) -> None:
        """Files that are far behind drop out, and rounds that other programs disturbed are done again."""
        search, trials, before = self.search, self.search.trials, self.search.before
        before.rounds = {n: times for n, times in before.rounds.items() if n < 0}
        for trial in self.files:
            trial.rounds = {}
        racing = self.files
        for number in range(MOST_ROUNDS):
            calm = sum(share <= CALM_SHARE for share in self._shares.values())
            racing = self._racing(racing) if calm >= LEAST_ROUNDS else racing
            end = trials.clock() + NEXT_ROUND_COST * trials.round_seconds(len(racing) + 1)
            if (number >= LEAST_ROUNDS and end > deadline) or (
                calm >= ENOUGH_ROUNDS and not self._in_doubt()
            ):
                break
            search.progress("Proving it on other values", min(calm / ENOUGH_ROUNDS, 1))
            each = [kind.unseen or kind.examples for kind in search.kinds]
            trials.time([before, *racing], {number: [e[number % len(e)] for e in each]})
            self.files, racing = ([t for t in found if t.rounds] for found in (self.files, racing))
            if not (before.rounds and self.files):
                return
            self._shares[number] = trials.timer.others_share
        self._keep_the_calmest()

    def fits(self, trial: Trial) -> bool:
        small = self.search.request.goal != "balanced" or trial.bytes <= self.search.before.bytes
        return small and not self.moves(trial)

    def moves(self, trial: Trial) -> bool:
        """Whether it changes the paths that other jobs use."""
        return trial.partitions != self.search.trials.folder.keys

    def harmed(self, trial: Trial) -> list[Pair]:
        weights = self.search.trials.weights
        changes = self.changes(trial).items()
        return [
            p for p, change in changes if weights[p] and change.speedup.value < 1 / MOST_SLOWDOWN
        ]

    def leader(self) -> Trial | None:
        """The best file that meets the goal. A default must be clearly ahead, as no plan applies it."""
        usable = [t for t in self.files if t.layout or self.search.script_applies]
        if self.search.request.goal == "size":
            return min(usable, key=lambda trial: trial.bytes)
        allowed = [trial for trial in usable if self.fits(trial) and not self.harmed(trial)]
        speeds = {t: self.speedup(t).value / (1 if t.layout else ROUGHLY) for t in allowed}
        close = (t for t in allowed if speeds[t] * SAME_SPEED >= max(speeds.values()))
        return min(close, key=lambda trial: trial.bytes, default=None)

    def changes(self, trial: Trial) -> dict[Pair, Change]:
        pairs = sorted(self.search.trials.weights)
        rounds = list(self._shared_rounds(self.search.before, trial))
        series = [[[times[side][pair] for times in rounds] for side in (0, 1)] for pair in pairs]
        return dict(zip(pairs, _paired(series), strict=True))

    def speedup(self, trial: Trial, over: Trial | None = None) -> Measured:
        return Measured.of(self._overall(over or self.search.before, trial)[0])

    def seconds(self, trial: Trial) -> Measured:
        """Files may have had different values, so each is placed by its ratio to the input."""
        before = self.search.before
        value = self.search.trials.score(before) / self.speedup(trial).value
        return Measured.of(replace(self._overall(before, trial)[1], value=value))

    def _overall(self, old: Trial, new: Trial) -> tuple[Estimate, Estimate]:
        """The ratio, and the new time. Queries that share a process vary together, so each
        process gives one figure."""
        weights, rounds = self.search.trials.weights, list(self._shared_rounds(old, new))
        engines = dict.fromkeys(engine for (_, engine), weight in weights.items() if weight)
        totals = {e: sum(w for (_, engine), w in weights.items() if engine == e) for e in engines}

        def mean(times: Times, engine: str) -> float:
            own = (pair for pair in weights if pair[1] == engine)
            return math.prod(times[pair] ** (weights[pair] / totals[engine]) for pair in own)

        changes = _paired([[[mean(t[side], e) for t in rounds] for side in (0, 1)] for e in totals])
        ratios = [change.before / change.after for change in changes]
        value = math.prod(
            r.value**weight for r, weight in zip(ratios, totals.values(), strict=True)
        )
        return replace(geometric_mean(ratios), value=value), geometric_mean(
            [c.after for c in changes]
        )

    def _shared_rounds(self, old: Trial, new: Trial) -> Iterator[tuple[Times, Times]]:
        return ((old.rounds[n], new.rounds[n]) for n in old.rounds if n in new.rounds)

    def _racing(self, racing: list[Trial]) -> list[Trial]:
        if not (leader := self.leader()) or leader not in racing:
            return racing
        bar = self.speedup(leader).value / OUT_OF_THE_RACE
        # The verdict compares the leader with it, which takes the same values on both.
        rival = max(
            (t for t in racing if t.writer), key=lambda t: self.speedup(t).value, default=None
        )
        return [t for t in racing if t in (leader, rival) or self.speedup(t).value > bar]

    def _in_doubt(self) -> bool:
        """Whether more rounds could change which kinds the fastest file that fits is said to slow."""
        fitting = [trial for trial in self.files if self.fits(trial)]
        if self.search.request.goal == "size" or not fitting:
            return False
        changes = self.changes(max(fitting, key=lambda trial: self.speedup(trial).value))
        speedups = (changes[pair].speedup for pair, w in self.search.trials.weights.items() if w)
        return any(found.low < 1 / MOST_SLOWDOWN < found.high for found in speedups)

    def _keep_the_calmest(self) -> None:
        shares = self._shares
        calm = sum(share <= CALM_SHARE for share in shares.values())
        kept = sorted(shares, key=shares.__getitem__)[: max(calm, PLANNED_ROUNDS)]
        for trial in (self.search.before, *self.files):
            trial.rounds = {n: times for n, times in trial.rounds.items() if n in kept or n < 0}
        if (share := shares[kept[len(kept) // 2]]) > BUSY_SHARE:
            self.busy_share = share


def _paired(series: list[list[list[float]]]) -> list[Change]:
    """Each of `series` has two files' times, round by round."""
    estimates = iter(
        estimate_all([(f"{n}", side) for n, sides in enumerate(series) for side in sides])
    )
    return [
        Change(*(replace(next(estimates), value=value) for value in paired_values(sides)))
        for sides in series
    ]
