"""Whole files that are written and timed, and what that has cost so far."""

import statistics
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from ..data.dataset import Dataset
from ..layouts.layout import Stored
from ..layouts.order import Order
from ..layouts.parquet import Parquet, WriterDefaults
from ..measure.estimates import typical
from ..storage.files import size_of, sync
from ..storage.location import Location
from .column_encodings import Clock, size_with
from .timer import ONE_PASS_SECONDS, PASSES, Pair, Timer, Times

TRIAL_WRITE_ROWS = 32_768
# In each pass a query's session is opened, its answer is checked, and it is sampled for a while.
PASS_SECONDS, PASS_CALLS = 0.06, 3


@dataclass
class Trial:
    label: str
    stored: Stored
    bytes: int
    layout: Parquet | None = None  # if it is a candidate
    write_seconds: float | None = None
    rounds: list[Times] = field(default_factory=list)

    @property
    def order(self) -> Order:
        return self.layout.order if self.layout else None

    @property
    def round_seconds(self) -> float:
        """About what it adds to a round."""
        return sum(
            (PASS_SECONDS + PASS_CALLS * seconds) * (1 if seconds > ONE_PASS_SECONDS else PASSES)
            for seconds in self.rounds[0].values()
        )

    def seconds(self, pair: Pair) -> list[float]:
        return [times[pair] for times in self.rounds]

    @property
    def score(self) -> float:
        """The geometric mean over queries and engines, so that each counts the same."""
        return statistics.geometric_mean(typical(self.seconds(pair)) for pair in self.rounds[0])


@dataclass
class Trials:
    timer: Timer
    clock: Clock
    builders: int
    int96: bool = False  # whether `rewrite` will keep the table's times so
    plain_write_seconds: float = field(init=False)  # for a file that needs no sorting

    def __post_init__(self) -> None:
        sample, started = self.dataset.sample(TRIAL_WRITE_ROWS), self.clock()
        size_with(Parquet(), sample)
        self.plain_write_seconds = (self.clock() - started) * self.dataset.rows / len(sample)

    @property
    def dataset(self) -> Dataset:
        return self.timer.dataset

    def write(
        self, label: str, layout: Parquet | WriterDefaults, like: Trial | None = None
    ) -> Trial:
        """`like` has the rows in the layout's order already, which saves sorting them."""
        to, started = Location.of(self.timer.scratch / f"{uuid.uuid4().hex}.parquet"), self.clock()
        candidate = layout if isinstance(layout, Parquet) else None
        if candidate:
            delivered = replace(candidate.declaring_order(), int96=self.int96)
            rows = replace(self.dataset, path=like.stored.path) if like else self.dataset
            replace(delivered, order=None if like else delivered.order).write(rows, to)
        else:
            layout.write(self.dataset, to)
        seconds = self.clock() - started
        sync(to.path)  # now, and not in the background while something is timed
        return Trial(label, layout.at(to), size_of(to.path), candidate, seconds)

    def write_all(self, layouts: dict[str, Parquet], like: Trial | None = None) -> list[Trial]:
        with ThreadPoolExecutor(self.builders) as pool:
            return list(pool.map(lambda label: self.write(label, layouts[label], like), layouts))

    def time(self, trials: Sequence[Trial]) -> list[Trial]:
        """Give each a round, and return those whose answers are right."""
        times = self.timer.round({trial.label: trial.stored for trial in trials})
        for trial in trials:
            trial.rounds = [*trial.rounds, times[trial.label]] if trial.label in times else []
        return [trial for trial in trials if trial.rounds]
