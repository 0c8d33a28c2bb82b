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
from .wording import sentences

Verdict = Literal[
    "holds",
    "same direction",
    "same direction, smaller here",
    "same direction, larger here",
    "doesn't hold",
    "too close to call",
    "not comparable",
]
SOURCES = {
    "A": "“Why .parquet dominates modern data engineering”, a video by Python In Production "
    "(2026), on about ten million yellow-taxi trips",
    "B": "“What Is A Parquet File?”, a blog post, on a month of taxi trips and generated columns",
    "C": "“Row Groups and Pages”, a book section, on 100,000 generated orders",
    "D": "an interview-style note on how Parquet is organised, without timings",
    "E": "Coiled’s post on Parquet with Dask, on 662 million generated rows and five nodes",
    "F": "the description of the vortex-data package, 0.97, which names no data",
    "G": "the description of the lance crate, which names no data",
}
FIGURE = re.compile(r"(over |nearly |about )?(\d[\d.,]*)(?: to (\d+))?(×|% fewer| Gbit/s)")
LOOSENESS = 0.1  # of a figure that comes with "about" or "nearly"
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
    here = sentences(_here(grid, more, less, _fewer if "% fewer" in text else format_ratio), note)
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
    number, decimals = float(first.replace(",", "")), len(first.partition(".")[2])
    rounding = 10**-decimals / 2
    least, greatest = {
        "over ": (number, math.inf),
        "nearly ": ((1 - LOOSENESS) * number, number),
        "about ": ((1 - LOOSENESS) * number, (1 + LOOSENESS) * number),
        "": (number - rounding, float(last or number) + rounding),
    }[word]
    if "%" in unit:
        return _ratio_of_saving(least), _ratio_of_saving(greatest)
    return least, greatest


def _ratio_of_saving(percent: float) -> float:
    return 100 / (100 - percent)


def _here(grid: Grid, a: str | Labels, b: str | Labels, words: Callable[[float], str]) -> str:
    """The two values and their ratio. A label that both have is named once, with the measure."""
    ratio = grid[a] / grid[b]
    names = {side: label_names(grid.cases[as_key(side)].params) for side in (a, b)}
    shared = [name for name in names[a] if name in names[b]]

    def value_of(side: str | Labels) -> str:
        own = " in ".join(name for name in names[side] if name not in shared)
        return f"{format_value(grid[side].value, grid.unit)} for {own}"

    measure = grid.title[0].lower() + grid.title[1:]
    if shared:
        measure += f" ({', '.join(shared)})"
    low, high = ratio.interval() or (0, 0)
    factor = f", or {words(ratio.value)}" if 0 < ratio.value < math.inf else ""
    spread = f" [{words(low)} – {words(high)}]" if low < high else ""
    return f"Here, {measure}: {value_of(a)} against {value_of(b)}{factor}{spread}."


def _fewer(ratio: float) -> str:
    return f"{abs(1 - 1 / ratio):.0%} {'fewer' if ratio >= 1 else 'more'}"
