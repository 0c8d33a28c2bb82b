"""The one rule for what a ratio's interval shows."""

import math
from typing import Literal

Shown = Literal["more", "less", "same", "unsure"]

ROUGHLY = 1.25  # within this ratio either way, two quantities are of a kind
SAME_WITHIN = 1.1  # the change that "same" rules out, unless another is stated
NEGLIGIBLE = 1.02  # two processes can differ by this for no reason that anyone could mend
# One 95% interval in twenty misses, and a run has hundreds. Half as wide again, few do.
CAUTION = 1.5


def shows(low: float, high: float, same_within: float = SAME_WITHIN) -> Shown:
    """For a 95% interval, or an exact ratio as both its ends."""
    if low == high:
        return direction(low, high) or "same"
    if not (apart := direction(low, high, min(NEGLIGIBLE, same_within))):
        return "same" if is_within(low, high, same_within) else "unsure"
    wider = math.sqrt(high / low) ** (CAUTION - 1)
    return apart if direction(low / wider, high * wider) else "unsure"


def direction(low: float, high: float, margin: float = 1) -> Literal["more", "less"] | None:
    """Only if all of the interval lies beyond the margin."""
    return "more" if low > margin else "less" if high < 1 / margin else None


def is_within(low: float, high: float, ratio: float) -> bool:
    return 1 / ratio < low and high < ratio
