"""How long jobs tell whoever started them how far they are."""

import time
from collections.abc import Callable

# Called with the stage's name and the share of that stage that is done, from 0 to 1.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    pass


def line_by_line(write: Callable[[str], object], every: float = 15.0) -> Progress:
    """Progress for a log: a line when a stage starts, and now and then while it lasts."""
    current, started, written = "", 0.0, 0.0

    def progress(stage: str, done: float) -> None:
        nonlocal current, started, written
        now = time.monotonic()
        if stage != current:
            current, started, written = stage, now, now
            write(stage)
        elif now - written >= every and done > 0:
            written = now
            write(f"{stage}: {done:.0%}, {time_left(now - started, done)}")

    return progress


def time_left(elapsed: float, done: float) -> str:
    minutes, seconds = divmod(round(elapsed * (1 - done) / done), 60)
    return f"about {minutes}:{seconds:02} left"
