"""Ending a measuring process that hangs, or that has lost its parent."""

import ctypes
import faulthandler
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """faulthandler's thread needs no GIL, so it also ends an engine that hangs while holding it."""
    die_with_parent()
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
