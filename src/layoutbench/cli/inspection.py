"""What `layoutbench inspect` prints."""

import json

from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import overview, tables
from ..naming import printable
from .tables import aligned

MOST_GROUPS = 20


def print_json(file: Inspection) -> None:
    extras = {"page_versions": file.page_versions, "remarks": list(remarks(file))}
    print(json.dumps(vars(file) | extras, default=vars))


def print_text(file: Inspection) -> None:
    lines = [file.file, *overview(file)]
    for table in tables(file, MOST_GROUPS):
        lines += ["", table.title, *aligned([table.headings, *table.rows], table.numeric)]
    if file.where:
        lines += ["", where_summary(file)]
    for remark in remarks(file):
        lines += ["", f"Note: {remark}"]
    print("\n".join(map(printable, lines)))
