"""Verdicts on published claims. The size that is judged is read from the claim as it is printed."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...measure.verdicts import SAME_WITHIN, direction, is_within, shows
from ...units import format_ratio, format_value
from ..captions import label_names
from ..grid import Grid, Labels, SuiteResults, as_key

Verdict = Literal[
    "holds",
    "same direction",
    "same direction, smaller here",
    "same direction, larger here",
    "doesn't hold",
    "too close to call",
    "not comparable",
]
FIGURE = re.compile(r"(over |nearly |about )?(\d[\d.,]*)(?: to (\d+))?(×|% fewer| Gbit/s)")
NO_INTERVAL = " A quick run has no interval, which a verdict needs."


@dataclass(frozen=True)
class Claim:
    source: str  # a key of SOURCES
    text: str
    verdict: Verdict
    why: str


def claim(
    source: str, text: str, grid: Grid, more: str | Labels, less: str | Labels, *, note: str = ""
) -> Claim:
    """That one case's value is greater than another's, and by how much if the text says so."""
    here = (
        f"{_here(grid, more, less, _fewer if '% fewer' in text else format_ratio)} {note}".strip()
    )
    if (interval := (grid[more] / grid[less]).interval()) is None:
        return not_comparable(source, text, here + NO_INTERVAL)
    found = shows(*interval)
    if found == "more":
        return Claim(source, text, of_size(text, *interval), here)
    # The direction may be right, and only a claim of some size is then ruled out.
    undecided = found == "unsure" or (found == "same" and interval[0] > 1)
    if undecided and interval[1] >= _published(text)[0]:
        return Claim(source, text, "too close to call", here)
    return Claim(source, text, "doesn't hold", here)


def alike(source: str, text: str, grid: Grid, a: str | Labels, b: str | Labels) -> Claim:
    """That two cases' values are about equal."""
    here = _here(grid, a, b, format_ratio)
    if (interval := (grid[a] / grid[b]).interval()) is None:
        return not_comparable(source, text, here + NO_INTERVAL)
    here += f" To hold, the two must be within {SAME_WITHIN - 1:.0%}."
    if is_within(*interval, SAME_WITHIN):
        return Claim(source, text, "holds", here)
    apart = direction(*interval, margin=SAME_WITHIN)
    return Claim(source, text, "doesn't hold" if apart else "too close to call", here)


def observed(source: str, text: str, holds: bool, here: str) -> Claim:
    """A claim about something exact."""
    return Claim(source, text, "holds" if holds else "doesn't hold", f"Here, {here}.")


def not_comparable(source: str, text: str, why: str) -> Claim:
    return Claim(source, text, "not comparable", why)


def uncalibrated(results: SuiteResults, published: Claim) -> Claim:
    if not results.run.dataset.synthetic:
        return published
    why = "The synthetic trips are calibrated on such sizes."
    return not_comparable(published.source, published.text, why)


def of_size(text: str, low: float, high: float) -> Verdict:
    """For an interval that has the claim's direction."""
    least, greatest = _published(text)
    if high < least:
        return "same direction, smaller here"
    if low > greatest:
        return "same direction, larger here"
    # A bound is a promise about every value in the interval.
    return "same direction" if greatest == math.inf and low < least else "holds"


def _published(text: str) -> tuple[float, float]:
    """The values that would be printed as the claim's last figure. Without one, any above 1."""
    if not (figures := FIGURE.findall(text)):
        return 1, math.inf
    word, first, last, unit = figures[-1]
    number, rounding = float(first.replace(",", "")), 0.5 / 10 ** len(first.partition(".")[2])
    least, greatest = {
        "over ": (number, math.inf),
        "nearly ": (0.9 * number, number),
        "about ": (0.9 * number, 1.1 * number),
        "": (number - rounding, float(last or number) + rounding),
    }[word]
    return (100 / (100 - least), 100 / (100 - greatest)) if "%" in unit else (least, greatest)


def _here(grid: Grid, a: str | Labels, b: str | Labels, words: Callable[[float], str]) -> str:
    ratio = grid[a] / grid[b]
    names = [label_names(grid.cases[as_key(side)].params) for side in (a, b)]
    shared = [name for name in names[0] if name in names[1]]
    sides = (
        f"{format_value(grid[side].value, grid.unit)} for {' in '.join(n for n in own if n not in shared)}"
        for side, own in zip((a, b), names, strict=True)
    )
    measure = grid.title[0].lower() + grid.title[1:] + f" ({', '.join(shared)})" * bool(shared)
    low, high = ratio.interval() or (0, 0)
    factor = f", or {words(ratio.value)}" if 0 < ratio.value < math.inf else ""
    spread = f" [{words(low)} – {words(high)}]" if low < high else ""
    return f"Here, {measure}: {' against '.join(sides)}{factor}{spread}."


def _fewer(ratio: float) -> str:
    return f"{abs(1 - 1 / ratio):.0%} {'fewer' if ratio >= 1 else 'more'}"
