"""Values with intervals, from one figure for each process that measured them.

Noise is in proportion to the time, so the arithmetic is on logarithms. It is also one-sided: now
and then a process is much slower than usual, and never much faster. So the slowest third of the
rounds is left out, and the variance is Yuen's for such a trimmed mean.

Cases that were timed together share much of each round's noise, which cancels in their ratio.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

CONFIDENCE = 0.95
# A few rounds say little about their own spread, so the run's usual spread counts as this many more.
BORROWED_ROUNDS = 4


@dataclass(frozen=True)
class Spread:
    """How a case's rounds varied, and how a run's usually do."""

    together: str  # the same for cases whose rounds are pairs
    deviations: tuple[float, ...]
    usual: float  # a variance between rounds
    usual_alone: float  # the part of it that a case doesn't share with those timed beside it


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float | None = None  # of the value's logarithm: 0 if exact, None if unknown
    freedom: float = math.inf
    spread: Spread | None = None

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, 0.0)

    @classmethod
    def of(cls, rounds: Sequence[float], usual_variance: float) -> "Estimate":
        if len(rounds) < 2:
            return cls(rounds[0])
        return cls(typical(rounds), *_blended(_deviations(rounds), usual_variance))

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float] | None:
        if self.variance is None:
            return None
        if not self.variance:
            return self.value, self.value
        factor = math.exp(_student(round(self.freedom), confidence) * math.sqrt(self.variance))
        return self.value / factor, self.value * factor

    @property
    def margin(self) -> float | None:
        """How far the interval reaches to either side, as a share of the value."""
        return ends[1] / self.value - 1 if self.variance and (ends := self.interval()) else None

    def __truediv__(self, other: "Estimate") -> "Estimate":
        value = self.value / other.value if other.value else math.inf if self.value else 1.0
        return _combined(value, [(self, 1), (other, 1)])

    def __sub__(self, other: "Estimate") -> "Estimate":
        value = self.value - other.value
        if not value:
            return Estimate(0.0)
        return _combined(value, [(self, self.value / value), (other, other.value / value)])


def estimate_all(cases: Sequence[tuple[str, Sequence[float]]]) -> list[Estimate]:
    """From each case's rounds, and a name that it shares with those that were timed beside it."""
    usual = pooled_variance(rounds for _, rounds in cases)
    groups = defaultdict(list)
    for together, rounds in cases:
        if together and len(rounds) > 1:
            groups[together, len(rounds)].append(_deviations(rounds))
    alone = _pooled(v for group in groups.values() if group[1:] for v in _unshared(group))

    def estimate(together: str, rounds: Sequence[float]) -> Estimate:
        found = Estimate.of(rounds, usual)
        if (together, len(rounds)) not in groups:
            return found
        spread = Spread(f"{together} {len(rounds)}", _deviations(rounds), usual, min(alone, usual))
        return replace(found, spread=spread)

    return [estimate(*case) for case in cases]


def lower_quartile(samples: Sequence[float]) -> float:
    """A round's figure. A disturbance only ever adds time, and often to most of a few samples."""
    return sorted(samples)[max(0, len(samples) - 2) // 4]


def typical(rounds: Sequence[float]) -> float:
    if len(rounds) == 1:
        return rounds[0]
    fastest = sorted(rounds)[: _kept(rounds)]
    return math.exp(sum(map(math.log, fastest)) / len(fastest))


def pooled_variance(cases: Iterable[Sequence[float]]) -> float:
    """The usual variance between processes."""
    return _pooled(_variance(_deviations(rounds)) for rounds in cases if len(rounds) > 1)


def geometric_mean(estimates: Sequence[Estimate]) -> Estimate:
    value = statistics.geometric_mean([estimate.value for estimate in estimates])
    return _combined(value, [(estimate, 1 / len(estimates)) for estimate in estimates])


def _kept(rounds: Sequence[float]) -> int:
    return len(rounds) - len(rounds) // 3


def _deviations(rounds: Sequence[float]) -> tuple[float, ...]:
    """In the rounds' order. Those that are left out count as the slowest one that is kept."""
    slowest = sorted(rounds)[_kept(rounds) - 1]
    logs = [math.log(min(figure, slowest)) for figure in rounds]
    mean = sum(logs) / len(logs)
    return tuple(log - mean for log in logs)


def _variance(deviations: Sequence[float]) -> float:
    return sum(deviation**2 for deviation in deviations) / (_kept(deviations) - 1)


def _unshared(group: list[tuple[float, ...]]) -> list[float]:
    shared = [sum(column) / len(group) for column in zip(*group, strict=True)]
    own = ([d - s for d, s in zip(case, shared, strict=True)] for case in group)
    return [_variance(deviations) * len(group) / (len(group) - 1) for deviations in own]


def _pooled(variances: Iterable[float]) -> float:
    """A mean that the wildest twentieth can't swell."""
    ranked = sorted(variances) or [0.0]
    cap = ranked[len(ranked) * 19 // 20]
    return statistics.fmean(min(variance, cap) for variance in ranked)


def _blended(deviations: Sequence[float], usual: float) -> tuple[float, float]:
    """The variance of the trimmed mean, and its degrees of freedom."""
    kept = _kept(deviations)
    freedom = kept - 1 + BORROWED_ROUNDS
    blend = ((kept - 1) * _variance(deviations) + BORROWED_ROUNDS * usual) / freedom
    # Rounds that agree get no more of them, and may have agreed by luck.
    return max(blend, usual) / kept, freedom


def _paired(terms: list[tuple[Spread, float]]) -> tuple[float, float]:
    """Likewise for a weighted sum, which is taken round by round."""
    weights, first = [weight for _, weight in terms], terms[0][0]
    by_round = zip(*([w * d for d in spread.deviations] for spread, w in terms), strict=True)
    alone, shared = first.usual_alone, first.usual - first.usual_alone
    usual = alone * sum(weight**2 for weight in weights) + shared * sum(weights) ** 2
    return _blended(list(map(sum, by_round)), usual)


def _combined(value: float, terms: list[tuple[Estimate, float]]) -> Estimate:
    """Variances add, each with its weight squared; the degrees of freedom are Welch's."""
    parts, groups = [], defaultdict(list)
    for estimate, weight in terms:
        if estimate.variance is None:
            return Estimate(value)
        if estimate.spread:
            groups[estimate.spread.together].append((estimate.spread, weight))
        else:
            parts.append((estimate.variance * weight**2, estimate.freedom))
    parts += map(_paired, groups.values())
    variance = sum(part for part, _ in parts)
    spread = sum(part**2 / freedom for part, freedom in parts)
    return Estimate(value, variance, variance**2 / spread if spread else math.inf)


@cache
def _student(freedom: int, confidence: float) -> float:
    from scipy.special import stdtrit  # late: asv's plugin uses this module without SciPy

    return float(stdtrit(freedom, (1 + confidence) / 2))
