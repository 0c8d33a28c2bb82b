"""Whole files that are written and timed, and what that has cost so far."""

import math
import statistics
import tempfile
import threading
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..layouts.layout import Stored
from ..layouts.order import Order
from ..layouts.parquet import PART, Parquet, WriterDefaults
from ..layouts.partitions import split
from ..storage.files import size_of, sync
from ..storage.location import Location
from ..workload.statement import Statement
from .column_encodings import Clock, size_with
from .inputs import Folder
from .timer import Pair, Timer, Times

MOST_FOOTERS = 1_000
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
    partitions: tuple[str, ...] = ()
    rounds: dict[int, Times] = field(default_factory=dict)  # by number. Each has its own values

    @property
    def order(self) -> Order:
        return self.layout.order if self.layout else None

    @property
    def paths(self) -> list[Path]:
        return self.stored.paths

    @cached_property
    def footers(self) -> list[pq.FileMetaData]:
        """Empty for other formats, and for more files than are quick to read."""
        readable = self.stored.format == "parquet" and len(self.paths) <= MOST_FOOTERS
        return list(map(pq.read_metadata, self.paths)) if readable else []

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
    folder: Folder
    int96: bool = False  # whether `rewrite` will keep the table's times so
    plain_write_seconds: float = field(init=False)  # for a file that needs no sorting
    file_seconds: float = 0  # that a file added to the last round, for each value
    _parts: dict[tuple[str, ...], dict[Path, Dataset]] = field(default_factory=dict)
    _splitting: threading.Lock = field(default_factory=threading.Lock)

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

    def parts(self, keys: tuple[str, ...]) -> dict[Path, Dataset]:
        """The table's rows for each folder, as `rewrite` will find or make them."""
        if self.folder.parts:
            return self.folder.parts
        with self._splitting:
            if keys not in self._parts:
                folder = Path(tempfile.mkdtemp(dir=self.timer.scratch))
                stored = self.folder.stored_keys if keys == self.folder.keys else ()
                found = (
                    split(self.dataset, keys, folder, stored) if keys else [(Path(), self.dataset)]
                )
                self._parts[keys] = dict(found)
        return self._parts[keys]

    def write(self, label: str, layout: Parquet | WriterDefaults) -> Trial:
        """In the input's partitions, unless the layout has its own."""
        own = layout.partitions if isinstance(layout, Parquet) else None
        parts = self.parts(keys := self.folder.keys if own is None else own)
        to, started = Location.of(self.timer.scratch / f"{uuid.uuid4().hex}.parquet"), self.clock()
        trial = Trial(label, Stored("parquet", to), 0, partitions=keys)
        if isinstance(layout, Parquet):
            trial.layout = replace(layout, partitions=keys)
            layout = replace(layout.declaring_order(), int96=self.int96)
        else:
            trial.writer = layout.writer
        if self.folder.exists:
            paths = (p for name, part in parts.items() for p in _filled(to / name, part, layout))
            names = tuple(path.relative_to(to.path).as_posix() for path in paths)
            trial.stored = Stored("parquet", to, True, names, () if self.folder.parts else keys)
        else:
            layout.write(self.dataset, to)
        trial.bytes, trial.write_seconds = size_of(to.path), self.clock() - started
        for path in trial.paths:
            sync(path)  # now, and not in the background while something is timed
        return trial

    def write_all(self, layouts: dict[str, Parquet]) -> list[Trial]:
        with ThreadPoolExecutor(self.builders) as pool:
            return list(pool.map(self.write, layouts, layouts.values()))

    def time(self, trials: Sequence[Trial], rounds: Mapping[int, list[Statement]]) -> list[Trial]:
        """Each round has a query of each kind. Returns the trials whose answers are right."""
        started = self.clock()
        times = self.timer.time(
            {trial.label: trial.stored for trial in trials},
            list(rounds.values()),
        )
        spent = self.clock() - started - self.timer.start_seconds
        self.file_seconds = max(spent, 0) / len(trials) / len(rounds)
        for trial in trials:
            found = times.get(trial.label)
            trial.rounds = trial.rounds | dict(zip(rounds, found, strict=True)) if found else {}
        return [trial for trial in trials if trial.rounds]


def _filled(folder: Location, rows: Dataset, layout: Parquet | WriterDefaults) -> list[Path]:
    if isinstance(layout, Parquet):
        return layout.write_folder(rows, folder.path)
    folder.path.mkdir(parents=True, exist_ok=True)
    layout.write(rows, folder / PART)
    return [folder.path / PART]
