"""Tables whose log says which of their files hold live rows. The folder holds dead ones too."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Literal

from ...errors import UserError

# For each kind of table, a folder at its root and a pattern for the names in that.
LOGS = {
    "a Delta Lake table": ("_delta_log", None),
    "an Iceberg table": ("metadata", "*.metadata.json*"),
    "a Hudi table": (".hoodie", None),
    "the output of a Spark stream": ("_spark_metadata", None),
}
TableFormat = Literal["delta", "iceberg"]
READABLE: dict[TableFormat, str] = {"delta": "a Delta Lake table", "iceberg": "an Iceberg table"}


def names_on_disk(folder: Path) -> list[str] | None:
    with suppress(OSError):
        return [path.name for path in folder.iterdir()]
    return None


def find_table[P: PurePath](
    folders: Iterable[P], names_in: Callable[[P], list[str] | None]
) -> str | None:
    """The first that is such a table's root, in words. `names_in` gives None for no folder."""
    for folder in folders:
        for kind, (log, pattern) in LOGS.items():
            names = names_in(folder / log)
            if names is not None and (not pattern or any(fnmatch(n, pattern) for n in names)):
                return f"{folder}, {kind}"
    return None


def table_format[P: PurePath](
    folder: P, names_in: Callable[[P], list[str] | None]
) -> TableFormat | None:
    """For the root of a table that a library reads for us."""
    found = find_table([folder], names_in) or ""
    return next((name for name, kind in READABLE.items() if found.endswith(kind)), None)


def log_files(root: Path, kind: TableFormat) -> list[Path]:
    """Those that say what the table's rows are."""
    if kind == "delta":
        return sorted(path for path in (root / "_delta_log").rglob("*") if path.is_file())
    versions = defaultdict(list)
    for path in (root / "metadata").glob("*.metadata.json*"):
        if number := re.match(r"v?(\d+)", path.name):
            versions[int(number[1])].append(path)
    hint = root / "metadata/version-hint.text"
    hinted = hint.read_text("utf-8", "replace") if hint.is_file() else ""
    if named := re.match(r"v?(\d+)(\S*)", hinted):  # a version, or a file's whole name
        found = [path for path in versions[int(named[1])] if named[2] in path.name]
    else:
        found = versions[max(versions, default=0)]
    if len(found) != 1:
        raise UserError(
            f"Can't tell which metadata file of {root}, an Iceberg table, is the current one. Put "
            f"its name, as your catalogue gives it, in {hint}."
        )
    return found


def require_no_log[P: PurePath](
    data: object, folders: Iterable[P], names_in: Callable[[P], list[str] | None]
) -> None:
    if table := find_table(folders, names_in):
        readable = table.endswith(tuple(READABLE.values()))
        remedy = "Find the table's own folder" if readable else "Export its current rows as Parquet"
        raise UserError(
            f"{data} has files of {table}. They may hold deleted rows, and old versions of "
            f"others. {remedy}, and name that."
        )
