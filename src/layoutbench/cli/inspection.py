"""What `layoutbench inspect` prints."""

import json
from pathlib import Path

from ..inspection import folder
from ..inspection.folder import FolderInspection
from ..inspection.remarks import remarks, where_summary
from ..inspection.structure import Inspection
from ..inspection.tables import overview, tables
from ..naming import printable
from .tables import aligned

MOST_ROWS = 20


def print_json(found: Inspection | FolderInspection, path: Path) -> None:
    extras: dict[str, object]
    if isinstance(found, FolderInspection):
        extras = {"drift": found.drift, "remarks": list(map(str, folder.remarks(found, path)))}
    else:
        extras = {
            "page_versions": found.page_versions,
            "remarks": list(map(str, remarks(found, path))),
        }
    print(json.dumps(vars(found) | extras, default=vars))


def print_text(found: Inspection | FolderInspection, path: Path) -> None:
    if isinstance(found, FolderInspection):
        lines = [found.folder, *folder.overview(found)]
        shown = folder.tables(found, MOST_ROWS)
        where = folder.where_summary(found) if found.where else ""
        notes = folder.remarks(found, path)
    else:
        lines = [found.file, *overview(found)]
        shown = tables(found, MOST_ROWS)
        where = where_summary(found) if found.where else ""
        notes = remarks(found, path)
    for table in shown:
        lines += ["", table.title, *aligned([table.headings, *table.rows], table.numeric)]
    if where:
        lines += ["", where]
    for remark in notes:
        lines += ["", f"Note: {remark.text}", f"  {remark.command}"]
    print("\n".join(map(printable, lines)))
