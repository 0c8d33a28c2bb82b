"""The one rule for what a ratio's interval shows."""

from typing import Literal

ROUGHLY = 1.25  # within this ratio either way, two quantities are about equal


def direction(low: float, high: float, margin: float = 1) -> Literal["more", "less"] | None:
    """Only if all of the interval lies beyond the margin."""
    return "more" if low > margin else "less" if high < 1 / margin else None


def is_within(low: float, high: float, ratio: float = ROUGHLY) -> bool:
    return 1 / ratio < low and high < ratio
