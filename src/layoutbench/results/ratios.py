"""B over A, allowing for the noise that many cases share, which no number of cases averages away."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..measure.estimates import Estimate, geometric_mean, slowness_of_rounds
from .records import CaseRecord, Run, estimates_of

Pairs = Sequence[tuple[CaseRecord, CaseRecord]]  # each case in A, and in B

# As logarithms. Two runs differ by at least the first, however steady each of them was.
LEAST_SHIFT, UNKNOWN_SHIFT, MOST_SHIFT = 0.03, 0.07, 0.15
TELLING_CASES = 4  # the median of fewer is mostly their own noise
WITNESSES = 3  # engines, whose median is then not the one that has changed


class SeparateRatios:
    """The machine's own speed differs from run to run. The evidence is how far whole processes
    differed within each run, and how far most engines moved between the two: that may be a real
    change, but a slow hour looks the same."""

    def __init__(self, a: Run, b: Run, engines: Collection[Pairs]) -> None:
        self._before, self._after = a.estimates, b.estimates
        moves = list(map(self._move, engines))
        shift = abs(statistics.median(moves)) if len(moves) >= WITNESSES else UNKNOWN_SHIFT
        variance = LEAST_SHIFT**2 + min(shift, MOST_SHIFT) ** 2 + unsteadiness(a) + unsteadiness(b)
        self._machine = Estimate(1, variance)

    def _move(self, pairs: Pairs) -> float:
        ratios = (self._after[case.key].value / self._before[case.key].value for case, _ in pairs)
        return statistics.fmean(map(math.log, ratios))

    def of_case(self, case: CaseRecord) -> Estimate:
        ratio = self._after[case.key] / self._before[case.key]
        return ratio / self._machine if case.unit == "seconds" else ratio

    def of_mean(self, pairs: Pairs) -> Estimate:
        before, after = (
            geometric_mean([side[case.key] for case, _ in pairs])
            for side in (self._before, self._after)
        )
        return after / before / self._machine


class PairedRatios:
    """Drift cancels, but one process can be slow at every case. How much is judged from all the
    engines, since a few rounds say little."""

    def __init__(self, pairs: Pairs, engines: Collection[Pairs]) -> None:
        times = estimates_of([case for pair in pairs for case in pair])
        self._ratios = {
            case.key: b / a for (case, _), a, b in zip(pairs, times[::2], times[1::2], strict=True)
        }
        self._process_variance = statistics.fmean([_variance(_by_round(e)) for e in engines] or [0])
        self._freedom = max(1, sum(_common_rounds(engine) - 1 for engine in engines))

    def of_case(self, case: CaseRecord) -> Estimate:
        return self._ratios[case.key]

    def of_mean(self, pairs: Pairs) -> Estimate:
        processes = Estimate(1, self._process_variance / _common_rounds(pairs), self._freedom)
        return geometric_mean([self.of_case(case) for case, _ in pairs]) / processes


def unsteadiness(run: Run) -> float:
    """The variance between rounds of what one engine's cases of one suite share, as a mean."""
    rounds = defaultdict(list)
    for case in run.cases:
        if case.engine and case.status == "ok" and case.unit == "seconds":
            rounds[case.suite, case.engine].append(case.rounds)
    telling = [cases for cases in rounds.values() if len(cases) >= TELLING_CASES]
    return statistics.fmean(list(map(_variance, telling)) or [0])


def _by_round(pairs: Pairs) -> list[list[float]]:
    return [[y / x for x, y in zip(a.rounds, b.rounds, strict=False)] for a, b in pairs]


def _common_rounds(pairs: Pairs) -> int:
    return min(len(case.rounds) for case, _ in pairs)


def _variance(cases: Sequence[Sequence[float]]) -> float:
    """Between rounds, of what their cases share."""
    slowness = slowness_of_rounds([list(map(math.log, rounds)) for rounds in cases])
    return statistics.variance(slowness) if slowness[1:] else 0
