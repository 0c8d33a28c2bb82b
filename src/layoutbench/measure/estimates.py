"""Values with intervals, from one figure for each process that measured them.

Noise is in proportion to the time, so the arithmetic is on logarithms. It is also one-sided: now
and then a process is much slower than usual, and never much faster. So the slowest third of the
rounds is left out, and the variance is Yuen's for such a trimmed mean.

Cases that were timed together share much of each round's noise. What is left of it in their ratio
goes either way, so there a quarter of the rounds is left out at each end.
"""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

CONFIDENCE = 0.95
# A few rounds say little about their own spread, so the run's usual spread counts as this many more.
BORROWED_ROUNDS = 4
ONE_PROCESS_TRUST = 1.5  # how far, either way, a ratio without an interval may be off
NORMAL_95 = 1.96  # standard deviations to each end of a 95% interval


@dataclass(frozen=True)
class Trimmed:
    """Logarithms, without some of the least and the greatest."""

    mean: float
    variance: float  # of one round, as Yuen has it
    kept: int

    @classmethod
    def of(cls, logs: Sequence[float], least: int, greatest: int) -> Trimmed:
        kept = sorted(logs)[least : len(logs) - greatest]
        pulled_in = [kept[0]] * least + kept + [kept[-1]] * greatest
        centre = sum(pulled_in) / len(logs)
        squares = sum((log - centre) ** 2 for log in pulled_in)
        return cls(sum(kept) / len(kept), squares / max(len(kept) - 1, 1), len(kept))

    @classmethod
    def of_times(cls, rounds: Sequence[float]) -> Trimmed:
        return cls.of(list(map(math.log, rounds)), 0, len(rounds) // 3)

    @classmethod
    def of_ratios(cls, logs: Sequence[float]) -> Trimmed:
        return cls.of(logs, len(logs) // 4, len(logs) // 4)

    def uncertainty(self, usual: float, least: float = 0) -> tuple[float, float]:
        """The variance of the mean, and its degrees of freedom."""
        freedom = self.kept - 1 + BORROWED_ROUNDS
        blend = ((self.kept - 1) * self.variance + BORROWED_ROUNDS * usual) / freedom
        return max(blend, least) / self.kept, freedom


@dataclass(frozen=True)
class Pairing:
    together: str  # the same for cases whose rounds are pairs
    logs: tuple[float, ...]  # of its rounds
    usual: float  # the variance between rounds of two such cases' ratio


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float | None = None  # of the value's logarithm: 0 if exact, None if unknown
    freedom: float = math.inf
    pairing: Pairing | None = None

    @classmethod
    def exactly(cls, value: float) -> Estimate:
        return cls(value, 0.0)

    @classmethod
    def of(cls, rounds: Sequence[float], usual_variance: float) -> Estimate:
        if len(rounds) < 2:
            return cls(rounds[0])
        # Rounds that agree get no more of them, and may have agreed by luck.
        return cls(
            typical(rounds),
            *Trimmed.of_times(rounds).uncertainty(usual_variance, least=usual_variance),
        )

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float] | None:
        if self.variance is None:
            return None
        if not self.variance:
            return self.value, self.value
        factor = math.exp(student(round(self.freedom, 0), confidence) * math.sqrt(self.variance))
        return self.value / factor, self.value * factor

    @property
    def margin(self) -> float | None:
        """How far the interval reaches to either side, as a share of the value."""
        return ends[1] / self.value - 1 if self.variance and (ends := self.interval()) else None

    def __truediv__(self, other: Estimate) -> Estimate:
        value = _quotient(self.value, other.value)
        if self._is_paired_with(other):
            assert self.pairing and other.pairing
            ratios = _log_ratios(self.pairing.logs, other.pairing.logs)
            return Estimate(value, *ratios.uncertainty(self.pairing.usual))
        return _combined(value, [(self, 1), (other, 1)])

    def __sub__(self, other: Estimate) -> Estimate:
        value = self.value - other.value
        if not value:
            return Estimate(0.0)
        if self._is_paired_with(other):  # it is `other` times the ratio's excess over 1
            return _combined(value, [(self / other, self.value / value), (other, 1)])
        return _combined(value, [(self, self.value / value), (other, other.value / value)])

    def _is_paired_with(self, other: Estimate) -> bool:
        return bool(
            self.pairing and other.pairing and self.pairing.together == other.pairing.together
        )


def estimate_all(cases: Sequence[tuple[str, Sequence[float]]]) -> list[Estimate]:
    """From each case's rounds, and a name that it shares with those that were timed beside it."""
    usual = pooled_variance(rounds for _, rounds in cases)
    found = [Estimate.of(rounds, usual) for _, rounds in cases]
    groups: dict[str, dict[int, tuple[float, ...]]] = defaultdict(dict)
    for place, (together, rounds) in enumerate(cases):
        if together and len(rounds) > 1:
            groups[f"{together} {len(rounds)}"][place] = tuple(map(math.log, rounds))
    neighbours = (pair for group in groups.values() for pair in itertools.pairwise(group.values()))
    usual_of_ratios = _pooled(_log_ratios(*pair).variance for pair in neighbours)
    for together, group in groups.items():
        for place, logs in group.items():
            found[place] = replace(found[place], pairing=Pairing(together, logs, usual_of_ratios))
    return found


def paired_values(cases: Sequence[Sequence[float]]) -> list[float]:
    """For cases that were timed together: values whose ratios are those of the paired rounds.

    Each round's own slowness is taken out, as in a median polish, and the typical one put back.
    """
    logs = [list(map(math.log, rounds)) for rounds in cases]
    slowness = slowness_of_rounds(logs)
    usual = typical(list(map(math.exp, slowness)))
    return [usual * math.exp(_log_ratios(case, slowness).mean) for case in logs]


def slowness_of_rounds(logs: Sequence[Sequence[float]]) -> list[float]:
    """How the median case fared, against its own median, in each round that all the cases have."""
    centres = map(statistics.median, logs)
    centred = ([log - centre for log in case] for case, centre in zip(logs, centres, strict=True))
    return list(map(statistics.median, zip(*centred, strict=False)))


def lower_quartile(samples: Sequence[float]) -> float:
    """A round's figure. A disturbance only ever adds time, and often to most of a few samples."""
    return sorted(samples)[max(0, len(samples) - 2) // 4]


def typical(rounds: Sequence[float]) -> float:
    return math.exp(Trimmed.of_times(rounds).mean) if rounds[1:] else rounds[0]


def pooled_variance(cases: Iterable[Sequence[float]]) -> float:
    """The usual variance between processes."""
    return _pooled(Trimmed.of_times(rounds).variance for rounds in cases if len(rounds) > 1)


def geometric_mean(estimates: Sequence[Estimate]) -> Estimate:
    value = statistics.geometric_mean([estimate.value for estimate in estimates])
    return _combined(value, [(estimate, 1 / len(estimates)) for estimate in estimates])


def _quotient(a: float, b: float) -> float:
    """Counts may be 0, and two of those are alike."""
    if b:
        return a / b
    return math.inf if a else 1.0


def _log_ratios(a: Sequence[float], b: Sequence[float]) -> Trimmed:
    return Trimmed.of_ratios([x - y for x, y in zip(a, b, strict=True)])


def _pooled(variances: Iterable[float]) -> float:
    """A mean that the wildest twentieth can't swell."""
    ranked = sorted(variances) or [0.0]
    cap = ranked[len(ranked) * 19 // 20]
    return statistics.fmean(min(variance, cap) for variance in ranked)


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
def student(freedom: float, confidence: float = CONFIDENCE) -> float:
    from scipy.special import stdtrit  # late: asv's plugin uses this module without SciPy

    return float(stdtrit(freedom, (1 + confidence) / 2))


def roughly(ratio: Estimate) -> Estimate:
    """Gives an interval to a ratio from one process, as in a quick run."""
    if ratio.variance is not None:
        return ratio
    return Estimate(ratio.value, (math.log(ONE_PROCESS_TRUST) / NORMAL_95) ** 2)
