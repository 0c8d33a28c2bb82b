"""Values with intervals, from one figure for each process that measured them.

Noise is in proportion to the time, so the arithmetic is on logarithms. It is also one-sided: now
and then a process is much slower than usual, and never much faster. So the slowest third of the
rounds is left out, and the variance is Yuen's for such a trimmed mean.
"""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

CONFIDENCE = 0.95
# A few rounds say little about their own spread, so the run's usual spread counts as this many more.
BORROWED_ROUNDS = 4


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float | None = None  # of the value's logarithm: 0 if exact, None if unknown
    freedom: float = math.inf

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, 0.0)

    @classmethod
    def of(cls, rounds: Sequence[float], usual_variance: float) -> "Estimate":
        if len(rounds) < 2:
            return cls(rounds[0])
        kept = _kept(rounds)
        freedom = kept - 1 + BORROWED_ROUNDS
        blend = ((kept - 1) * _variance(rounds) + BORROWED_ROUNDS * usual_variance) / freedom
        # Rounds that agree get no more of them, and may have agreed by luck.
        return cls(typical(rounds), max(blend, usual_variance) / kept, freedom)

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float] | None:
        if self.variance is None:
            return None
        if not self.variance:
            return self.value, self.value
        factor = math.exp(_student(round(self.freedom), confidence) * math.sqrt(self.variance))
        return self.value / factor, self.value * factor

    def __truediv__(self, other: "Estimate") -> "Estimate":
        value = self.value / other.value if other.value else math.inf if self.value else 1.0
        return _combined(value, [(self, 1), (other, 1)])

    def __sub__(self, other: "Estimate") -> "Estimate":
        value = self.value - other.value
        if not value:
            return Estimate(0.0)
        return _combined(value, [(self, self.value / value), (other, other.value / value)])


def typical(rounds: Sequence[float]) -> float:
    if len(rounds) == 1:
        return rounds[0]
    fastest = sorted(rounds)[: _kept(rounds)]
    return math.exp(sum(map(math.log, fastest)) / len(fastest))


def pooled_variance(cases: Iterable[Sequence[float]]) -> float:
    """The usual variance between processes, which the wildest twentieth of cases can't swell."""
    variances = sorted(_variance(rounds) for rounds in cases if len(rounds) > 1) or [0.0]
    cap = variances[len(variances) * 19 // 20]
    return statistics.fmean(min(variance, cap) for variance in variances)


def geometric_mean(estimates: Sequence[Estimate]) -> Estimate:
    value = statistics.geometric_mean([estimate.value for estimate in estimates])
    return _combined(value, [(estimate, 1 / len(estimates)) for estimate in estimates])


def _kept(rounds: Sequence[float]) -> int:
    return len(rounds) - len(rounds) // 3


def _variance(rounds: Sequence[float]) -> float:
    kept, logs = _kept(rounds), sorted(map(math.log, rounds))
    logs[kept:] = [logs[kept - 1]] * (len(logs) - kept)
    mean = sum(logs) / len(logs)
    return sum((log - mean) ** 2 for log in logs) / (kept - 1)


def _combined(value: float, terms: list[tuple[Estimate, float]]) -> Estimate:
    """Variances add, each with its weight squared; the degrees of freedom are Welch's."""
    variance = spread = 0.0
    for estimate, weight in terms:
        if estimate.variance is None:
            return Estimate(value)
        part = estimate.variance * weight**2
        variance += part
        spread += part**2 / estimate.freedom
    return Estimate(value, variance, variance**2 / spread if spread else math.inf)


@cache
def _student(freedom: int, confidence: float) -> float:
    from scipy.special import stdtrit  # late: asv's plugin uses this module without SciPy

    return float(stdtrit(freedom, (1 + confidence) / 2))
