"""From a source to its prepared table."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ..files import require_space
from ..progress import Progress
from ..workspace import Workspace
from . import synthetic
from .cache import derived
from .dataset import Dataset, write_table
from .sources import Source, Synthetic
from .tlc import fetch_tlc, trip_roles

SYNTHETIC_ROW_BYTES = 20


def fetch_dataset(
    source: Source, workspace: Workspace, progress: Progress, *, accept_changed: bool = False
) -> Dataset:
    if isinstance(source, Synthetic):
        return _generate(source, workspace, progress)
    return fetch_tlc(source, workspace, accept_changed=accept_changed, progress=progress)


def _generate(source: Synthetic, workspace: Workspace, progress: Progress) -> Dataset:
    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        for batch in synthetic.generate(source.rows, source.seed):
            progress("Generating trips", done / source.rows)
            done += len(batch)
            yield batch

    def build(path: Path) -> None:
        require_space(path.parent, source.rows * SYNTHETIC_ROW_BYTES, "the prepared table")
        write_table(path, batches())

    path = derived(workspace.derived / source.id / "trips.parquet", build, verify=True)
    return Dataset(path, trip_roles(synthetic.SCHEMA))
