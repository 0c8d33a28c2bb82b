"""A table as a folder of Parquet files."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..data.batches import regrouped
from ..data.dataset import Dataset
from ..data.filters import Condition, Filter
from ..data.profile import quantile
from ..data.roles import Role
from ..errors import Unsupported
from ..files import files_in
from .order import Order, SortedBy
from .parquet import Parquet, ParquetData
from .sorting import ordered

PART = Parquet()  # how each file is written
MAX_YEARS = 200
MONTH = "layoutbench_month"


@dataclass(frozen=True)
class Folder(ParquetData):
    """Files of equal numbers of rows."""

    files: int
    order: Order = None

    def write(self, path: Path, dataset: Dataset) -> None:
        if dataset.rows < 10 * self.files:  # or rounding would give far fewer
            raise Unsupported(f"The table is too short to split into {self.files} files")
        path.mkdir()
        order = self.order and self.order.renamed(dataset.column)
        parts = regrouped(
            ordered(dataset, order, path.parent), math.ceil(dataset.rows / self.files)
        )
        for number, part in enumerate(parts):
            PART.write_batches(path / f"{number:06}.parquet", dataset.schema, part.to_batches())

    def files_to_open(self, path: Path, where: Filter) -> int:
        """Only its own footer can rule a file out."""
        return len(files_in(path))


@dataclass(frozen=True)
class ByMonth(ParquetData):
    """A file for each month, in folders named as Hive names them."""

    def write(self, path: Path, dataset: Dataset) -> None:
        time = dataset.time_column()
        first, last = (quantile(dataset, time, share) for share in (0.001, 0.999))
        if last.year - first.year > MAX_YEARS:
            raise Unsupported(f"The table spans over {MAX_YEARS} years, too many to split by month")

        def pieces(batch: pa.RecordBatch) -> list[tuple[str, pa.RecordBatch]]:
            runs = pc.run_end_encode(
                pc.add(pc.multiply(pc.year(batch[time]), 12), pc.month(batch[time]))
            )
            ends = runs.run_ends.to_pylist()
            slices = (
                batch.slice(start, end - start) for start, end in itertools.pairwise([0, *ends])
            )
            return [(_month(piece[time][0].as_py()), piece) for piece in slices]

        by_time = itertools.chain.from_iterable(
            map(pieces, ordered(dataset, SortedBy(time), path.parent))
        )
        for month, group in itertools.groupby(by_time, key=lambda piece: piece[0]):
            (folder := path / f"{MONTH}={month}").mkdir(parents=True)
            PART.write_batches(
                folder / "part.parquet", dataset.schema, (piece for _, piece in group)
            )

    @staticmethod
    def folders_for(where: Filter, dataset: Dataset) -> Filter:
        """No engine works out the folders from a filter on the time, so each is told them."""
        return tuple(
            Condition(MONTH, ">=" if c.operator == ">=" else "<=", _month(c.value))
            for c in where
            if c.column == dataset.column(Role.TIME) and c.operator != "="
        )


def _month(time: object) -> str:
    return str(time)[:7]
