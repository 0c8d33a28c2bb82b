"""What `layoutbench inspect` prints."""

import json

from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import Table, overview, tables

MOST_GROUPS = 20


def print_json(file: Inspection) -> None:
    extras = {"page_versions": file.page_versions, "remarks": list(remarks(file))}
    print(json.dumps(vars(file) | extras, default=vars))


def print_text(file: Inspection) -> None:
    lines = [file.file, *overview(file)]
    for table in tables(file, MOST_GROUPS):
        lines += ["", table.title, *_aligned(table)]
    if file.where:
        lines += ["", where_summary(file)]
    for remark in remarks(file):
        lines += ["", f"Note: {remark}"]
    print("\n".join(map(_printable, lines)))


def _aligned(table: Table) -> list[str]:
    """Not by rich, which needs seconds for a file's thousands of pages."""
    rows = [list(map(_printable, row)) for row in (table.headings, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [
        f"{{:{'>' if n in table.numeric else '<'}{width}}}" for n, width in enumerate(widths)
    ]
    return ["  " + "  ".join(formats).format(*row).rstrip() for row in rows]


def _printable(text: str) -> str:
    """A name or a value in a file mustn't steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)
