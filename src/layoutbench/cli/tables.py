"""Tables in plain text."""

from collections.abc import Collection, Sequence

from ..naming import printable

WIDTH = 100  # of a paragraph


def aligned(rows: Sequence[Sequence[str]], numeric: Collection[int]) -> list[str]:
    """Not by rich, which needs seconds for a file's thousands of pages."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{{:{'>' if n in numeric else '<'}{width}}}" for n, width in enumerate(widths)]
    return ["  " + "  ".join(formats).format(*row).rstrip() for row in cells]
