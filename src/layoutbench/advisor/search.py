"""What every goal's search has to work with, and how much it can still afford."""

import itertools
import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..data.dataset import Dataset
from ..layouts.order import Order
from ..layouts.parquet import Parquet
from ..layouts.sorting import sample_in_order
from ..progress import Progress
from ..storage.files import size_of
from ..workload.kinds import Kind
from ..workload.scans import TableScan
from ..workload.statement import Statement
from .column_encodings import READERS, EncodingChooser
from .request import Request
from .trials import Trial, Trials

SAMPLE_ROWS, SAMPLE_BYTES = 200_000, 32_000_000
SORTED_SHARE, SORTED_BYTES = 1 / 30, 400_000_000  # of a large table, to take that sample from
SAMPLE_RUNS = 4
SORTING_COST = 3.0  # of a sorted file, over pyarrow's default one
LEAST_GROUP_ROWS, MOST_GROUP_ROWS, MAX_GROUP_BYTES = 1 << 12, 1 << 21, 400_000_000
LARGE_PARTITION = 0.9  # of the rows lie in partitions that are no larger
MOST_FILE_BYTES = 512_000_000  # as large as table formats make them


@dataclass
class Search:
    request: Request
    kinds: list[Kind]
    random_rows: pa.Table  # flattened, in the table's order
    trials: Trials
    before: Trial
    defaults: list[Trial]
    deadline: float  # for the proof to start by
    progress: Progress
    script_applies: bool  # whether one can read DATA, as it must to apply a library's defaults
    tried: list[Trial] = field(default_factory=list)  # and answered rightly
    untried: list[str] = field(default_factory=list)  # for lack of time

    @property
    def dataset(self) -> Dataset:
        return self.trials.dataset

    @cached_property
    def scans(self) -> list[TableScan]:
        """Those of one query of each kind that the user gave."""
        examples = (kind.examples[0] for kind in self.kinds if kind.runs)
        return [scan for example in examples for scan in example.scans(self.dataset.schema)]

    @cached_property
    def chooser(self) -> EncodingChooser:
        request = self.request
        queried = set() if request.goal == "size" else {c for s in self.scans for c in s.columns}
        return EncodingChooser(
            READERS[request.readers], queried, request.threads, self.trials.clock
        )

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

    def affordable(self) -> int:
        """How many more files can be written and timed."""
        trials, builders = self.trials, self.trials.builders
        counts = (
            count
            for count in itertools.count(1)
            if math.ceil(count / builders) * self.write_seconds
            + trials.round_seconds(count + 1, self.request.search_values)
            > self.left
        )
        return next(counts) - 1

    def time(self, trials: list[Trial]) -> None:
        """Times from different rounds are put on one scale by a file that both rounds have."""
        anchor = min([self.before, *self.tried], key=self.trials.score)
        again = replace(anchor, rounds={})
        right = self.trials.time([*trials, again], searched(self.kinds, self.request.search_values))
        scale = self.trials.score(anchor) / self.trials.score(again) if again.rounds else 1
        for trial in (trial for trial in right if trial is not again):
            trial.rounds = {
                n: {p: s * scale for p, s in t.items()} for n, t in trial.rounds.items()
            }
            self.tried.append(trial)

    def unit(self, keys: tuple[str, ...] | None = None) -> Dataset:
        """What is sorted as one: the table, or a large partition. By default of the input's kind."""
        parts = self.trials.parts(self.trials.folder.keys if keys is None else keys)
        ranked = sorted(parts.values(), key=lambda part: part.rows)
        below = np.cumsum([part.rows for part in ranked])
        return ranked[np.searchsorted(below, LARGE_PARTITION * below[-1])]

    def rows_of(self, trial: Trial) -> Dataset:
        """The `unit`, or its first file, in the trial's order."""
        unit, root = self.unit(trial.partitions), trial.stored.location.path
        (folder,) = (f for f, part in self.trials.parts(trial.partitions).items() if part is unit)
        own = (path for path in trial.paths if root / folder in (path, path.parent))
        return replace(unit, path=next(own))

    def unit_bytes(self, keys: tuple[str, ...] | None = None) -> float:
        return size_of(self.dataset.path) * self.unit(keys).rows / self.dataset.rows

    def file_rows(self, keys: tuple[str, ...] | None = None) -> int | None:
        """None unless a partition is too large for one file."""
        share = MOST_FILE_BYTES / self.unit_bytes(keys)
        return (
            int(share * self.unit(keys).rows) if self.trials.folder.exists and share < 1 else None
        )

    def sample(self, rows: Dataset, share: float = 1) -> pa.Table:
        return rows.sample(max(int(sample_rows(self.dataset) * share), LEAST_GROUP_ROWS))

    def whole_groups(self, trial: Trial) -> pa.Table:
        """A sample of the trial's file that compresses as its groups do."""
        assert trial.layout
        rows, file = trial.layout.group_rows, self.rows_of(trial)
        if (count := sample_rows(self.dataset) // rows) < 2 or file.rows <= count * rows:
            return self.sample(file)
        return file.take(_spread_runs(file.rows, count, rows))

    def neighbours(self, keys: tuple[str, ...]) -> pa.Table:
        """Rows for `likely_groups`. Neighbours share values, such as times, which a sorted table
        holds far apart. Too few would keep them in one group, and promise too small a file."""
        unit = self.unit(keys)
        fitting = SORTED_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        rows = min(int(SORTED_SHARE * unit.rows), fitting)
        return unit.sample(rows) if rows > sample_rows(self.dataset) else self.sample(unit)

    def likely_groups(self, neighbours: pa.Table, layout: Parquet) -> pa.Table:
        """A sample that compresses about as the layout's groups would."""
        ordered = self.in_order(neighbours, layout)
        run_rows = max(sample_rows(self.dataset), LEAST_GROUP_ROWS) // SAMPLE_RUNS
        if len(ordered) // run_rows <= SAMPLE_RUNS:
            return ordered
        return ordered.take(_spread_runs(len(ordered), SAMPLE_RUNS, run_rows))

    def encoded(self, layout: Parquet, sample: pa.Table) -> Parquet:
        """With the encodings that suit the sample once it is in the layout's order."""
        return self.chooser.encoded(layout, self.in_order(sample, layout))[0]

    def in_order(self, sample: pa.Table, layout: Parquet) -> pa.Table:
        return sample_in_order(sample, layout.order, self.unit(layout.partitions).rows)


def _spread_runs(rows: int, runs: int, run_rows: int) -> np.ndarray:
    """The numbers of evenly spread runs of rows. Each starts at a multiple of its length."""
    starts = (2 * np.arange(runs) + 1) * (rows // run_rows) // (2 * runs) * run_rows
    return np.add.outer(starts, range(run_rows)).ravel()


def in_words(order: Order) -> str:
    return str(order or "in the same order")


def sample_rows(dataset: Dataset) -> int:
    return min(SAMPLE_ROWS, SAMPLE_BYTES * dataset.rows // max(dataset.memory_bytes(), 1))


def searched(kinds: list[Kind], values: int) -> dict[int, list[Statement]]:
    """The queries that the search times, by round. The proof's rounds count from 0."""
    return {
        -1 - n: [kind.examples[n % len(kind.examples)] for kind in kinds] for n in range(values)
    }
