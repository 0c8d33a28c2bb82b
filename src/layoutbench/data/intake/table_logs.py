"""Tables whose log says which of their files hold live rows. The folder holds dead ones too."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePath

from ...errors import UserError

# For each kind of table, a folder at its root and a pattern for the names in that.
LOGS = {
    "a Delta Lake table": ("_delta_log", None),
    "an Iceberg table": ("metadata", "*.metadata.json*"),
    "a Hudi table": (".hoodie", None),
    "the output of a Spark stream": ("_spark_metadata", None),
}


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


def require_no_log[P: PurePath](
    data: object, folders: Iterable[P], names_in: Callable[[P], list[str] | None]
) -> None:
    if table := find_table(folders, names_in):
        raise UserError(
            f"{data} has files of {table}. They may hold deleted rows, and old versions of "
            "others. Export its current rows as Parquet, and name that."
        )
