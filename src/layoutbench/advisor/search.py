"""What every goal's search has to work with, and how much it can still afford."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from ..data.dataset import Dataset
from ..engines.workload import TableScan
from ..layouts.order import Order
from ..layouts.parquet import Parquet
from ..layouts.sorting import sample_in_order
from ..progress import Progress
from .column_encodings import EncodingChooser
from .cost_model import MAX_GROUP_BYTES
from .request import Request
from .trials import Trial, Trials

SAMPLE_ROWS, SAMPLE_BYTES = 200_000, 32_000_000
SORTING_COST = 3.0  # of a sorted file, over pyarrow's default one
REWRITING_COST = 1.5  # likewise, of one made from a file that is sorted already
WINNER_COST = 1.3  # of the winner, over the slowest candidate so far
LEAST_GROUP_ROWS, MOST_GROUP_ROWS = 1 << 10, 1 << 21


@dataclass
class Search:
    request: Request
    scans: list[list[TableScan]]
    trials: Trials
    chooser: EncodingChooser
    before: Trial
    defaults: list[Trial]
    deadline: float  # for the winner to be written by
    progress: Progress
    tried: list[Trial] = field(default_factory=list)  # and answered rightly

    @property
    def dataset(self) -> Dataset:
        return self.trials.dataset

    @property
    def left(self) -> float:
        return self.deadline - self.trials.clock()

    def after_share(self, share: float) -> float:
        """When that share of the time that is left will have passed."""
        return self.trials.clock() + share * self.left

    @property
    def write_seconds(self) -> float:
        """What one more sorted file is likely to take."""
        own = [trial.write_seconds or 0 for trial in self.tried if trial.order]
        return max(own, default=SORTING_COST * self.trials.plain_write_seconds)

    @property
    def largest_group(self) -> int:
        fitting = MAX_GROUP_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        return min(1 << max(fitting, LEAST_GROUP_ROWS).bit_length() - 1, MOST_GROUP_ROWS)

    def affordable(self, share: float = 1, *, sorting: bool = True) -> int:
        """How many more files can be written and timed, leaving time to write the winner."""
        trials, like = self.trials, [*self.defaults, self.before][0]
        writing = self.write_seconds if sorting else REWRITING_COST * trials.plain_write_seconds
        spare = (self.left - WINNER_COST * self.write_seconds) * share
        spare -= trials.timer.start_seconds + like.round_seconds
        return max(0, int(spare / (writing / trials.builders + like.round_seconds)))

    def sample(self, trial: Trial | None = None, share: float = 1) -> pa.Table:
        """Of the table, or of a file that has its rows in another order."""
        fitting = SAMPLE_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        rows = max(int(min(SAMPLE_ROWS, fitting) * share), LEAST_GROUP_ROWS)
        return self.rows_of(trial).sample(rows)

    def rows_of(self, trial: Trial | None) -> Dataset:
        return replace(self.dataset, path=trial.stored.path) if trial else self.dataset

    def encoded(self, layout: Parquet, sample: pa.Table) -> Parquet:
        """With the encodings that suit the sample once it is in the layout's order."""
        return self.chooser.encoded(layout, self.in_order(sample, layout.order))[0]

    def in_order(self, sample: pa.Table, order: Order) -> pa.Table:
        return sample_in_order(sample, order, self.dataset.rows)


def in_words(order: Order) -> str:
    return str(order or "in the same order")
