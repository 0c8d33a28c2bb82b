"""Names for files, ids and tables, and text that is safe to print."""

import hashlib
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

from .errors import UserError

LONGEST_NAME = 80
COLUMNS_SHOWN = 40  # in a message that lists them
LONGEST_CAUSE = 300


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def printable(text: str) -> str:
    """A name or a value in a file mustn't steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)


def cause_of(error: Exception) -> str:
    """A library's message, cut to fit inside a sentence of ours."""
    text = str(error).strip() or type(error).__name__
    return text.splitlines()[0][:LONGEST_CAUSE].rstrip(".")


def require_name(name: str) -> None:
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise UserError(f"--name must be one line of at most {LONGEST_NAME} characters.")


def shell_command(words: Sequence[str]) -> str:
    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(words)
