"""Short, stable names for files and ids."""

import hashlib
import re


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def printable(text: str) -> str:
    """A name or a value in a file mustn't steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)
