"""Whole files that are written and timed, and what that has cost so far."""

import statistics
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..data.dataset import Dataset
from ..files import size_of, sync
from ..layouts.order import Order
from ..layouts.parquet import Parquet, WriterDefaults
from ..measure.estimates import typical
from .bench import Bench, Pair, Stored, Times
from .packing import size_with


@dataclass
class Trial:
    label: str
    stored: Stored
    bytes: int
    layout: Parquet | None = None  # if it is a candidate
    write_seconds: float | None = None
    rounds: list[Times] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return Path(self.stored.paths[0])

    @property
    def order(self) -> Order:
        return self.layout.order if self.layout else None

    @property
    def round_seconds(self) -> float:
        """About what it adds to a round: each query is checked once, and then sampled."""
        return sum(
            (max(7 * s, min(25 * s, 0.08)) if s < 0.04 else 3 * s if s < 0.25 else 2 * s) + 0.05
            for s in self.rounds[0].values()
        )

    def seconds(self, pair: Pair) -> list[float]:
        return [times[pair] for times in self.rounds]

    @property
    def score(self) -> float:
        """The geometric mean over queries and engines, so that each counts the same."""
        return statistics.geometric_mean(typical(self.seconds(pair)) for pair in self.rounds[0])


@dataclass
class Trials:
    dataset: Dataset
    bench: Bench
    builders: int
    plain_write_seconds: float = field(init=False)  # for a file that needs no sorting

    def __post_init__(self) -> None:
        sample = self.dataset.sample(32_768)
        started = time.perf_counter()
        size_with(Parquet(), sample)
        self.plain_write_seconds = (time.perf_counter() - started) * self.dataset.rows / len(sample)

    def write(
        self, label: str, layout: Parquet | WriterDefaults, like: Trial | None = None
    ) -> Trial:
        """`like` has the rows in the layout's order already, which saves sorting them."""
        path = self.bench.scratch / f"{uuid.uuid4().hex}.parquet"
        started = time.perf_counter()
        declared = layout.declaring_order() if isinstance(layout, Parquet) else layout
        if like and isinstance(declared, Parquet):
            replace(declared, order=None).write(path, replace(self.dataset, path=like.path))
        else:
            declared.write(path, self.dataset)
        seconds = time.perf_counter() - started
        sync(path)  # now, and not in the background while something is timed
        return Trial(
            label,
            Stored.at(path),
            size_of(path),
            layout if isinstance(layout, Parquet) else None,
            seconds,
        )

    def write_all(self, layouts: dict[str, Parquet], like: Trial | None = None) -> list[Trial]:
        with ThreadPoolExecutor(self.builders) as pool:
            return list(pool.map(lambda label: self.write(label, layouts[label], like), layouts))

    def time(self, trials: Sequence[Trial]) -> list[Trial]:
        """Give each a round, and return those whose answers are right."""
        times = self.bench.round({trial.label: trial.stored for trial in trials})
        for trial in trials:
            trial.rounds = [*trial.rounds, times[trial.label]] if trial.label in times else []
        return [trial for trial in trials if trial.rounds]
