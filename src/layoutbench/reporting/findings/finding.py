"""What a finding is, and wording that follows the data whichever way it points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...measure.estimates import Estimate
from ...units import format_bytes, format_ratio, format_seconds
from ..charts import Chart
from ..grid import Grid, SuiteResults
from ..names import display

Verdict = Literal["holds", "doesn't hold", "too close to call", "not comparable"]
# Without an interval, a smaller ratio than this is not put into words as a difference.
ROUGHLY = 1.25


@dataclass(frozen=True)
class Claim:
    source: str  # a key of SOURCES
    text: str
    verdict: Verdict
    why: str = ""


@dataclass(frozen=True)
class Answer:
    text: str
    charts: Sequence[Chart]
    claims: Sequence[Claim]


@dataclass(frozen=True)
class Finding:
    question: str
    answer: Callable[[SuiteResults], Answer]
    headline: bool

    @property
    def suite(self) -> str:
        return self.answer.__module__.rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.suite}-{self.answer.__name__}".replace("_", "-")


def finding(
    question: str, *, headline: bool = False
) -> Callable[[Callable[[SuiteResults], Answer]], Finding]:
    """A finding belongs to the suite that its module is named after."""
    return lambda answer: Finding(question, answer, headline)


def claim(source: str, text: str, *, more: Estimate, less: Estimate) -> Claim:
    """A published claim that one quantity is greater than another. Only direction is judged."""
    interval = (more / less).interval()
    if interval is None:
        return not_comparable(source, text, "A verdict needs an interval, and this has none.")
    low, high = interval
    if low == high == 1:
        return Claim(source, text, "doesn't hold", "They are equal here.")
    verdict: Verdict = "holds" if low > 1 else "doesn't hold" if high < 1 else "too close to call"
    return Claim(source, text, verdict)


def observed(source: str, text: str, holds: bool) -> Claim:
    """A claim about something exact."""
    return Claim(source, text, "holds" if holds else "doesn't hold")


def not_comparable(source: str, text: str, why: str) -> Claim:
    return Claim(source, text, "not comparable", why)


def uncalibrated(results: SuiteResults, published: Claim) -> Claim:
    if not results.run.dataset.synthetic:
        return published
    why = "The synthetic trips were checked against these sizes, so they can't test them."
    return not_comparable(published.source, published.text, why)


def faster(a: Estimate, b: Estimate) -> str:
    """As in "A was ... B"."""
    return _compared(a, b, "faster than", "slower than", "about as fast as")


def smaller(a: Estimate, b: Estimate) -> str:
    if a.value == b.value:
        return "the same size as"
    if 0.5 < (ratio := a.value / b.value) < 2:
        share = abs(ratio - 1)
        amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
        return f"{amount} {'smaller' if ratio < 1 else 'larger'} than"
    return _compared(a, b, "smaller than", "larger than", "about as large as")


def across_engines(times: Grid, a: str, b: str, name_of_b: str) -> str:
    """`faster` for two labels, in the engines where `a` does best and worst."""
    engines = [e for e in times.labels(1) if (a, e) in times.values and (b, e) in times.values]
    ranked = sorted(engines or times.labels(1), key=lambda e: times[a, e].value / times[b, e].value)
    best, worst = (faster(times[a, e], times[b, e]) for e in (ranked[0], ranked[-1]))
    if best == worst:
        return f"{best} {name_of_b} in {'every engine' if ranked[1:] else display(ranked[0])}"
    short = worst.removesuffix(" than").removesuffix(" as")
    return f"{best} {name_of_b} in {display(ranked[0])}, and {short} in {display(ranked[-1])}"


def seconds(estimate: Estimate) -> str:
    return format_seconds(estimate.value)


def size(estimate: Estimate) -> str:
    return format_bytes(estimate.value)


def _compared(a: Estimate, b: Estimate, less: str, more: str, equal: str) -> str:
    ratio = a / b
    low, high = ratio.interval() or (ratio.value / ROUGHLY, ratio.value * ROUGHLY)
    if low <= 1 <= high:
        return equal if high / low < 2 else f"not clearly {less if ratio.value < 1 else more}"
    return (
        f"{format_ratio(1 / ratio.value)} {less}"
        if high < 1
        else f"{format_ratio(ratio.value)} {more}"
    )
