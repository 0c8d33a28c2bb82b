"""Tables in plain text."""

from ..inspection.tables import Table
from ..naming import printable


def aligned(table: Table) -> list[str]:
    """Not by rich, which needs seconds for a file's thousands of pages."""
    rows = [list(map(printable, row)) for row in (table.headings, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [
        f"{{:{'>' if n in table.numeric else '<'}{width}}}" for n, width in enumerate(widths)
    ]
    return ["  " + "  ".join(formats).format(*row).rstrip() for row in rows]
