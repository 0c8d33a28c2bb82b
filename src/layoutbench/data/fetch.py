"""From a source to its prepared table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from ..errors import UserError
from ..naming import short_hash
from ..progress import Progress
from ..storage.files import require_space, size_of
from ..storage.workspace import Workspace
from . import synthetic
from .batches import head
from .cache import derived
from .dataset import Dataset, write_table
from .options import CsvOptions, Options
from .role_inference import choose_roles, named_roles
from .roles import Role
from .sources import Source, Synthetic, Tlc, UserTable
from .tlc import fetch_tlc, trip_roles
from .variants import Head

SYNTHETIC_ROW_BYTES = 20
# Raise it when a change to `intake` would give another table for the same files.
INTAKE_VERSION = 3


def fetch_dataset(
    source: Source, workspace: Workspace, progress: Progress, *, accept_changed: bool = False
) -> Dataset:
    origin, options = source.origin, source.options
    if isinstance(origin, Synthetic):
        dataset = _generate(origin, workspace, progress)
    elif isinstance(origin, Tlc):
        dataset = fetch_tlc(origin, workspace, accept_changed=accept_changed, progress=progress)
    else:
        dataset = _take_in(origin, options, workspace, progress)
    if options.rows and options.rows < dataset.rows:
        dataset = Head(options.rows).of(dataset)
    named = named_roles(dataset.schema, options.roles)
    if not isinstance(origin, UserTable):
        kept = {role: name for role, name in dataset.roles.items() if name not in named.values()}
        return replace(dataset, roles=kept | named)
    chosen = dataset.remember(
        f"roles-{short_hash(named)}", lambda: choose_roles(replace(dataset, roles=named))
    )
    return replace(dataset, roles={Role(role): name for role, name in chosen.items()})


def _generate(source: Synthetic, workspace: Workspace, progress: Progress) -> Dataset:
    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        for batch in synthetic.generate(source.rows, source.seed):
            progress("Generating trips", done / source.rows)
            done += len(batch)
            yield batch

    def build(path: Path) -> None:
        require_space(path.parent, source.rows * SYNTHETIC_ROW_BYTES, "the prepared table")
        write_table(path, synthetic.SCHEMA, batches())

    path = derived(workspace.derived / source.id / "trips.parquet", build, verify=True)
    return Dataset(path, trip_roles(synthetic.SCHEMA))


def _take_in(
    source: UserTable, options: Options, workspace: Workspace, progress: Progress
) -> Dataset:
    def build(path: Path) -> None:
        from .intake.table import open_table  # late: it imports DuckDB

        if not options.rows:
            needed = sum(size_of(file.path) for file in source.files)
            require_space(path.parent, needed, "the prepared table")
        with workspace.temporary() as scratch:
            table = open_table(source.files, CsvOptions.parse(options.csv), scratch, progress)
            progress("Preparing the table", 0)
            batches: Iterable[pa.RecordBatch] = table.batches()
            if options.rows:
                batches = head(batches, options.rows)
            try:
                write_table(path, table.schema, batches)
            except pa.ArrowNotImplementedError as error:
                raise UserError(
                    f"Parquet can't hold a column of {source.path} ({error}). Write a copy without it."
                ) from error

    # Saved runs know the table by what comes before the underscore, so that must not change.
    name = f"table-{short_hash(1, options.rows, options.csv)}_{INTAKE_VERSION}.parquet"
    folder = workspace.derived / source.id
    folder.mkdir(exist_ok=True)
    source.permissions.apply(folder)
    return Dataset(derived(folder / name, build, verify=True), {})
