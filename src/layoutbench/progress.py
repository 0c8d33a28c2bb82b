"""How long jobs tell whoever started them how far they are."""

import time
from collections.abc import Callable

# Called with the stage's name and the share of that stage that is done, from 0 to 1.
Progress = Callable[[str, float], None]
LOG_EVERY_SECONDS = 15


def silent(stage: str, done: float) -> None:
    pass


def paced(show: Callable[[str, float, str], object], every: float) -> Progress:
    """Show a stage when it starts, and then so many seconds apart, with the time that is left."""
    current, started, shown = "", 0.0, 0.0

    def progress(stage: str, done: float) -> None:
        nonlocal current, started, shown
        now = time.monotonic()
        if stage != current:
            current, started, shown = stage, now, now
            show(stage, done, "")
        elif now - shown >= every and done > 0:
            shown = now
            minutes, seconds = divmod(round((now - started) * (1 - done) / done), 60)
            show(stage, done, f"about {minutes}:{seconds:02} left")

    return progress


def line_by_line(write: Callable[[str], object]) -> Progress:
    """Progress for a log."""

    def show(stage: str, done: float, left: str) -> None:
        write(f"{stage}: {done:.0%}, {left}" if left else stage)

    return paced(show, LOG_EVERY_SECONDS)
