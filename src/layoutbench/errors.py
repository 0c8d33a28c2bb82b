"""The failures that layoutbench explains in its own words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Bad usage or input. The message names the cause and the next step."""


class Unsupported(Exception):
    """A case that can't be measured here. The message is the published reason."""

    def __init__(self, reason: str, detail: str | None = None) -> None:
        super().__init__(reason)
        self.detail = detail  # for the terminal only: an engine's words may hold values


class WrongAnswer(Exception):
    """An answer that differs from the reference. The message is the published reason."""


class Failed(Exception):
    """A case whose time can't be trusted. The message is the published reason."""


@contextmanager
def explained_disk_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_disk_full(error):
            raise UserError(
                "The disk is full. Free some space (`layoutbench clean` deletes derived files) "
                "or choose another disk for the workspace or the output. Then try again."
            ) from error
        if isinstance(error, OSError) and error.filename:
            raise UserError(
                f"Can't use {error.filename}: {error.strerror}. "
                "Mend that, or choose another place for the workspace or the output."
            ) from error
        raise


def last_words(output: str) -> list[str]:
    """The frames of a traceback are indented, and tell a user nothing."""
    lines = output.strip().splitlines()
    return [line for line in lines if line[:1].strip() and not line.startswith("Traceback")]


def is_disk_full(error: BaseException) -> bool:
    # The engines report it in exceptions of their own, of which only the text tells the cause.
    signs = ("No space left on device", "Disk quota exceeded", "disk is full")
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or any(
        sign in str(error) for sign in signs
    )
