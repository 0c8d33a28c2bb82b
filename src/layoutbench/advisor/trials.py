"""Whole files that are written and timed, and what that has cost so far."""

import math
import statistics
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from ..data.dataset import Dataset
from ..layouts.layout import Stored
from ..layouts.order import Order
from ..layouts.parquet import Parquet, WriterDefaults
from ..storage.files import size_of, sync
from ..storage.location import Location
from ..workload.statement import Statement
from .column_encodings import Clock, size_with
from .timer import Pair, Timer, Times

TRIAL_WRITE_ROWS = 32_768


@dataclass(eq=False)
class Trial:
    label: str
    stored: Stored
    bytes: int
    layout: Parquet | None = None  # if it is ours
    write_seconds: float | None = None
    writer: str | None = None  # if it is a library's default
    predicted: float | None = None  # its score, by the model, before it was timed
    rounds: dict[int, Times] = field(default_factory=dict)  # by number. Each has its own values

    @property
    def order(self) -> Order:
        return self.layout.order if self.layout else None

    @property
    def times(self) -> Times:
        rounds = list(self.rounds.values())
        return {pair: statistics.geometric_mean(t[pair] for t in rounds) for pair in rounds[0]}


@dataclass
class Trials:
    timer: Timer
    runs: list[int]  # of each kind
    clock: Clock
    builders: int
    int96: bool = False  # whether `rewrite` will keep the table's times so
    plain_write_seconds: float = field(init=False)  # for a file that needs no sorting
    file_seconds: float = 0  # that a file added to the last round, for each value

    def __post_init__(self) -> None:
        sample, started = self.dataset.sample(TRIAL_WRITE_ROWS), self.clock()
        size_with(Parquet(), sample)
        self.plain_write_seconds = (self.clock() - started) * self.dataset.rows / len(sample)

    @property
    def dataset(self) -> Dataset:
        return self.timer.dataset

    @property
    def weights(self) -> dict[Pair, float]:
        """They add up to 1. A kind's is shared by the engines that run it."""
        pairs = self.timer.pairs
        kinds = [number for number, _ in pairs]
        total = sum(self.runs[number] for number in set(kinds))
        return {pair: self.runs[pair[0]] / total / kinds.count(pair[0]) for pair in pairs}

    def score(self, trial: Trial) -> float:
        """The weighted geometric mean of its times."""
        times = trial.times
        return math.prod(times[pair] ** weight for pair, weight in self.weights.items())

    def round_seconds(self, files: int, values: int = 1) -> float:
        return self.timer.start_seconds + files * values * self.file_seconds

    def write(self, label: str, layout: Parquet | WriterDefaults) -> Trial:
        to, started = Location.of(self.timer.scratch / f"{uuid.uuid4().hex}.parquet"), self.clock()
        if isinstance(layout, Parquet):
            replace(layout.declaring_order(), int96=self.int96).write(self.dataset, to)
            trial = Trial(label, layout.at(to), size_of(to.path), layout)
        else:
            layout.write(self.dataset, to)
            trial = Trial(label, layout.at(to), size_of(to.path), writer=layout.writer)
        trial.write_seconds = self.clock() - started
        sync(to.path)  # now, and not in the background while something is timed
        return trial

    def write_all(self, layouts: dict[str, Parquet]) -> list[Trial]:
        with ThreadPoolExecutor(self.builders) as pool:
            return list(pool.map(self.write, layouts, layouts.values()))

    def time(self, trials: Sequence[Trial], rounds: Mapping[int, list[Statement]]) -> list[Trial]:
        """Each round has a query of each kind. Returns the trials whose answers are right."""
        started = self.clock()
        times = self.timer.time(
            {trial.label: trial.stored for trial in trials}, list(rounds.values())
        )
        spent = self.clock() - started - self.timer.start_seconds
        self.file_seconds = max(spent, 0) / len(trials) / len(rounds)
        for trial in trials:
            found = times.get(trial.label)
            trial.rounds = trial.rounds | dict(zip(rounds, found, strict=True)) if found else {}
        return [trial for trial in trials if trial.rounds]
