"""What every goal's search has to work with, and how much it can still afford."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from ..data.dataset import Dataset
from ..data.kinds import without_views
from ..layouts.order import Order, SortedBy
from ..layouts.parquet import Parquet
from ..layouts.sorting import in_order
from ..progress import Progress
from .packing import Packer
from .ranked import RankedSample
from .request import Request
from .skipping import MAX_GROUP_BYTES
from .trials import Trial, Trials
from .workload import Scan

SAMPLE_ROWS, SAMPLE_BYTES = 200_000, 32_000_000
SORTING_COST = 3.0  # of a sorted file, over pyarrow's default one


@dataclass
class Search:
    request: Request
    scans: list[list[Scan]]
    trials: Trials
    packer: Packer
    before: Trial
    defaults: list[Trial]
    deadline: float  # for the winner to be written by
    progress: Progress
    tried: list[Trial] = field(default_factory=list)  # and answered rightly

    @property
    def dataset(self) -> Dataset:
        return self.trials.dataset

    @property
    def scratch(self) -> Path:
        return self.trials.bench.scratch

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def write_seconds(self) -> float:
        """What one more sorted file is likely to take."""
        own = [trial.write_seconds or 0 for trial in self.tried if trial.order]
        return max(own, default=SORTING_COST * self.trials.plain_write_seconds)

    @property
    def largest_group(self) -> int:
        fitting = MAX_GROUP_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        return 1 << max(10, min(fitting.bit_length() - 1, 21))

    def affordable(self, share: float = 1, *, sorting: bool = True) -> int:
        """How many more files can be written and timed, leaving time to write the winner."""
        trials, like = self.trials, [*self.defaults, self.before][0]
        writing = self.write_seconds if sorting else 1.5 * trials.plain_write_seconds
        spare = (self.left - 1.3 * self.write_seconds) * share
        spare -= trials.bench.start_seconds + like.round_seconds
        return max(0, int(spare / (writing / trials.builders + like.round_seconds)))

    def sample(self, trial: Trial | None = None, share: float = 1) -> pa.Table:
        """Of the table, or of a file that has its rows in another order."""
        fitting = SAMPLE_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        rows = max(int(min(SAMPLE_ROWS, fitting) * share), 1_024)
        return self.rows_of(trial).sample(rows)

    def rows_of(self, trial: Trial | None) -> Dataset:
        return replace(self.dataset, path=trial.path) if trial else self.dataset

    def packed(self, layout: Parquet, sample: pa.Table) -> Parquet:
        """With the encodings that suit the sample once it is in the layout's order."""
        return self.packer.packed(layout, self.in_order(sample, layout.order))[0]

    def in_order(self, sample: pa.Table, order: Order) -> pa.Table:
        if not isinstance(order, SortedBy):
            return in_order(sample, order, self.scratch)
        plain = sample.cast(without_views(sample.schema))
        return plain.take(RankedSample(plain, self.dataset.rows).indices(order))


def in_words(order: Order) -> str:
    return str(order or "in the same order")
