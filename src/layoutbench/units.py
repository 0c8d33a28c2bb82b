"""Numbers as people read them."""

from collections.abc import Sequence

SCALES: dict[str, Sequence[tuple[float, str]]] = {
    "bytes": [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
    "seconds": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "rows/s": [(1e6, "M rows/s"), (1e3, "k rows/s"), (1, "rows/s")],
}
NEARLY_ONE = 0.9995  # the least that three digits round to 1


def format_number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    # Each limit is where rounding would give a fourth digit.
    limits = (99.95, 9.995, NEARLY_ONE)
    digits = sum(abs(value) < limit for limit in limits)
    return f"{value:,.{digits}f}"


def format_bytes(size: float) -> str:
    return format_value(size, "bytes")


def format_seconds(seconds: float) -> str:
    return format_value(seconds, "seconds")


def format_value(value: float, unit: str) -> str:
    if unit in SCALES:
        return _scaled(value, SCALES[unit])
    if unit == "×":
        return format_ratio(value)
    if unit == "$":
        return f"${value:,.{0 if value >= 100 else 2}f}"
    number = f"{value:,.0f}" if value == round(value) else format_number(value)
    is_singular = value == 1 and "/" not in unit
    return f"{number} {unit.removesuffix('s') if is_singular else unit}"


def format_ratio(ratio: float) -> str:
    digits = 0 if ratio >= 9.95 else 1 if ratio >= 1.995 else 2
    return f"{ratio:,.{digits}f}×" if ratio >= 0.1 else f"{ratio:.2g}×"


def _scaled(value: float, steps: Sequence[tuple[float, str]]) -> str:
    scale, name = next((step for step in steps if abs(value) >= NEARLY_ONE * step[0]), steps[-1])
    return f"{value:.0f} B" if name == "B" else f"{format_number(value / scale)} {name}"
