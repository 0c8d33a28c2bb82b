"""What a finding is, and wording that follows the data whichever way it points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...libraries import display
from ...measure.estimates import Estimate
from ...measure.verdicts import ROUGHLY, Shown, direction, is_within, shows
from ...units import format_bytes, format_ratio, format_seconds
from ..charts import Chart
from ..grid import Grid, SuiteResults

Verdict = Literal["holds", "doesn't hold", "too close to call", "not comparable"]
VERDICTS: dict[Shown, Verdict] = {
    "more": "holds",
    "less": "doesn't hold",
    "same": "doesn't hold",
    "unsure": "too close to call",
}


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
    suite: str

    @property
    def name(self) -> str:
        return f"{self.suite}-{self.answer.__name__}".replace("_", "-")


def finding(
    question: str, *, headline: bool = False
) -> Callable[[Callable[[SuiteResults], Answer]], Finding]:
    """A finding belongs to the suite that its module is named after."""
    return lambda answer: Finding(question, answer, headline, answer.__module__.rpartition(".")[2])


def claim(source: str, text: str, *, more: Estimate, less: Estimate, here: str = "") -> Claim:
    """A published claim that one quantity is greater than another. Only direction is judged.

    `here` names the set-up that stands in for the published one, where the claim doesn't.
    """
    ratio = more / less
    here = f"Here, {here}" if here else "Here"
    here += f": {format_ratio(ratio.value)}" if 0 < ratio.value < math.inf else ""
    if (interval := ratio.interval()) is None:
        return not_comparable(source, text, f"{here}, without the interval that a verdict needs.")
    low, high = interval
    if low == high == 1:
        return Claim(source, text, "doesn't hold", "Here they are equal.")
    spread = f" [{format_ratio(low)} – {format_ratio(high)}]" if low < high else ""
    shown = shows(low, high)
    slightly = shown == "same" and low > 1  # the direction may be right, whatever its size
    return Claim(source, text, VERDICTS["unsure" if slightly else shown], f"{here}{spread}.")


def alike(source: str, text: str, a: Estimate, b: Estimate) -> Claim:
    """A published claim that two quantities are about equal."""
    found = claim(source, text, more=a, less=b)
    if (interval := (a / b).interval()) is None:
        return found
    found = replace(found, why=f"{found.why} “About equal” means within {ROUGHLY - 1:.0%}.")
    if is_within(*interval, ROUGHLY):
        return replace(found, verdict="holds")
    apart = direction(*interval, margin=ROUGHLY)
    return replace(found, verdict="doesn't hold" if apart else "too close to call")


def observed(source: str, text: str, holds: bool) -> Claim:
    """A claim about something exact."""
    return Claim(source, text, "holds" if holds else "doesn't hold")


def not_comparable(source: str, text: str, why: str) -> Claim:
    return Claim(source, text, "not comparable", why)


def uncalibrated(results: SuiteResults, published: Claim) -> Claim:
    if not results.run.dataset.synthetic:
        return published
    why = "The synthetic trips are calibrated on such sizes."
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


def listed(labels: Sequence[str]) -> str:
    names = list(map(display, labels))
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def seconds(estimate: Estimate) -> str:
    return format_seconds(estimate.value)


def size(estimate: Estimate) -> str:
    return format_bytes(estimate.value)


def bounds(ratio: Estimate) -> tuple[float, float]:
    """A lone process is trusted only roughly."""
    return ratio.interval() or (ratio.value / ROUGHLY, ratio.value * ROUGHLY)


def _compared(a: Estimate, b: Estimate, less: str, more: str, equal: str) -> str:
    ratio = a / b
    match shows(*bounds(ratio)):
        case "less":
            return f"{format_ratio(1 / ratio.value)} {less}"
        case "more":
            return f"{format_ratio(ratio.value)} {more}"
        case "same":
            return equal
    return f"not clearly {less if ratio.value < 1 else more}"
