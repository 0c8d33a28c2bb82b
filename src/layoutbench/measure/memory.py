"""The memory that one call needs."""

from collections.abc import Callable
from pathlib import Path

from ..errors import Unsupported


def peak_memory[T](call: Callable[[], T]) -> tuple[T, int]:
    """The call's result, and how far resident memory rose. Needs a process that has done little,
    for allocators keep what they once had."""
    try:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    except OSError as error:
        raise Unsupported("Only Linux can reset a process's peak memory") from error
    before = _status("VmRSS")
    result = call()
    return result, _status("VmHWM") - before


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
