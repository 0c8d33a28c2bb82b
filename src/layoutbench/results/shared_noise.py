"""The noise that many cases share, which no number of cases averages away."""

import math
import statistics
from collections.abc import Collection, Sequence

from ..measure.estimates import Estimate, slowness_of_rounds
from .records import CaseRecord

Pairs = Sequence[tuple[CaseRecord, CaseRecord]]  # one engine's timed cases, on both sides

# As logarithms. Two runs differ by at least the first, however steady each of them was.
LEAST_SHIFT, UNKNOWN_SHIFT, MOST_SHIFT = 0.03, 0.07, 0.15
WITNESSES = 3  # engines, whose median is then not the one that has changed


def between_runs(engines: Collection[Pairs]) -> Estimate:
    """A factor of 1, as uncertain as the machine's own speed from one run to the other.

    The evidence is how far whole processes differed within each run, and how far most engines moved
    between the two: that may be a real change, but a slow hour looks the same.
    """
    within = [
        sum(
            _variance_of_rounds([case.rounds for case in side]) for side in zip(*pairs, strict=True)
        )
        for pairs in engines
    ]
    moves = [
        statistics.fmean(math.log(min(b.rounds) / min(a.rounds)) for a, b in pairs)
        for pairs in engines
    ]
    shift = (
        min(abs(statistics.median(moves)), MOST_SHIFT) if len(moves) >= WITNESSES else UNKNOWN_SHIFT
    )
    return Estimate(1, LEAST_SHIFT**2 + shift**2 + statistics.fmean(within or [0]))


def between_processes(pairs: Pairs, engines: Collection[Pairs]) -> Estimate:
    """Likewise for a mean over cases that were timed in pairs: one process can be slow at them all.
    How much is judged from every engine, since a few rounds say little."""

    def rounds(cases: Pairs) -> int:
        return min(len(case.rounds) for pair in cases for case in pair)

    variances = [
        _variance_of_rounds(
            [[y / x for x, y in zip(a.rounds, b.rounds, strict=False)] for a, b in cases]
        )
        for cases in engines
    ]
    freedom = sum(rounds(cases) - 1 for cases in engines)
    return Estimate(1, statistics.fmean(variances) / rounds(pairs), max(freedom, 1))


def _variance_of_rounds(cases: Sequence[Sequence[float]]) -> float:
    slowness = slowness_of_rounds([list(map(math.log, rounds)) for rounds in cases])
    return statistics.variance(slowness) if slowness[1:] else 0
