"""What `layoutbench inspect` prints."""

import json
from pathlib import Path

from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import overview, tables
from ..naming import printable
from .tables import aligned

MOST_GROUPS = 20


def print_json(file: Inspection, path: Path) -> None:
    extras = {"page_versions": file.page_versions, "remarks": list(map(str, remarks(file, path)))}
    print(json.dumps(vars(file) | extras, default=vars))


def print_text(file: Inspection, path: Path) -> None:
    lines = [file.file, *overview(file)]
    for table in tables(file, MOST_GROUPS):
        lines += ["", table.title, *aligned([table.headings, *table.rows], table.numeric)]
    if file.where:
        lines += ["", where_summary(file)]
    for remark in remarks(file, path):
        lines += ["", f"Note: {remark.text}", f"  {remark.command}"]
    print("\n".join(map(printable, lines)))
