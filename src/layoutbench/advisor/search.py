"""Narrowing the layouts down to one: on samples first, then by timing whole files."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa

from ..data.dataset import Dataset
from ..layouts.order import Order, SortedBy
from ..layouts.parquet import Parquet
from ..progress import Progress
from .packing import Packer, size_with
from .skipping import MAX_GROUP_BYTES, Skipping
from .trials import Trial, Trials
from .workload import Scan

SAMPLE_ROWS, SAMPLE_BYTES = 200_000, 32_000_000
FINALISTS = 4
WORTH_TIMING = 1.6  # times the best estimate
SAME_SPEED = 1.04  # within which the smaller file wins
# `balanced` takes a file that is larger than a writer's default only for this much more speed.
OVERSIZE_PENALTY = 1.5
LARGEST_GROUP_ROWS = 1 << 22


@dataclass
class Search:
    dataset: Dataset
    scans: list[list[Scan]]
    trials: Trials
    packer: Packer
    goal: str
    keep_order: bool
    source: Trial  # the input as it is
    defaults: list[Trial]
    pace: Trial  # a file whose writing and timing show what another will take
    deadline: float
    progress: Progress
    tried: list[Trial] = field(default_factory=list)  # and answered rightly

    def best(self) -> Parquet:
        return self._smallest() if self.goal == "size" else self._fastest()

    def sample(self, trial: Trial | None = None) -> pa.Table:
        rows = min(
            SAMPLE_ROWS, SAMPLE_BYTES * self.dataset.rows // max(self.dataset.memory_bytes(), 1)
        )
        return (replace(self.dataset, path=trial.path) if trial else self.dataset).sample(
            max(rows, 1_024)
        )

    @property
    def _left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def _write_seconds(self) -> float:
        """What one more sorted file is likely to take."""
        own = [trial.write_seconds or 0 for trial in self.tried]
        return max(own) if own else 2.5 * (self.pace.write_seconds or 0)

    def _affordable(self, share: float = 1) -> int:
        """How many more files can be written and timed, leaving time to write the winner."""
        timing = self.trials.round_seconds(self.pace, 2)
        each = (
            self._write_seconds / self.trials.builders
            + self.trials.round_seconds(self.pace, 1)
            - self.trials.bench.start_seconds
        )
        return int(((self._left - 2 * self._write_seconds) * share - timing) / each)

    def _fastest(self) -> Parquet:
        self.progress("Trying orders on a sample", 0)
        skipping = Skipping(self.dataset, self.scans, self.packer.threads, self.packer.scratch)
        ranked = skipping.arrangements(sort=not self.keep_order)
        promising = [found for found in ranked if found.cost <= WORTH_TIMING * ranked[0].cost]
        count = max(1, min(FINALISTS, self._affordable(0.5)))
        # The source's order can't change an answer, and needs no sorting.
        unsorted = next(found for found in ranked if not found.order)
        finalists = list(dict.fromkeys([*promising[: max(count - 1, 1)], unsorted]))
        sample = self.sample()
        layouts = {}
        for found in finalists:
            layout = Parquet(order=found.order, group_rows=found.group_rows)
            layouts[str(found.order or "in the same order")] = self.packer.packed(
                layout, self.packer.in_order(sample, found.order)
            )[0]
        if self._affordable() < 2:
            return next(iter(layouts.values()))
        self.progress(f"Writing and timing {len(layouts)} finalists", 0)
        self._time(self.trials.write_all(layouts))
        if not self.tried:
            return layouts["in the same order"]
        # The fastest order may need stronger compression to fit, so it is refined even if too large.
        leader = min(self.tried, key=lambda trial: trial.score)
        if self.goal == "balanced" and leader.bytes > self._size_limit and self._affordable() > 1:
            leader = self._shrunk(leader)
        for _ in range(2):
            variations = dict(list(self._variations(leader))[: max(self._affordable(), 0)])
            if not variations:
                break
            self.progress(f"Timing {len(variations)} variations on the best", 0)
            self._time(self.trials.write_all(variations, like=leader), leader)
            before, leader = (
                leader,
                self._choice([t for t in self.tried if _order(t) == _order(leader)]),
            )
            if leader is before:
                break
        winner = self._choice(self.tried)
        assert winner.layout
        return winner.layout

    def _time(self, trials: list[Trial], beside: Trial | None = None) -> None:
        """Scores from different rounds are put on one scale by a file that both rounds have."""
        anchor = replace(beside, rounds=[]) if beside else None
        right = self.trials.time([*trials, *([anchor] if anchor else [])])
        if self._affordable() > 2 * len(trials):
            right = self.trials.time(right)
        scale = beside.score / anchor.score if beside and anchor and anchor.rounds else 1
        for trial in right:
            if trial is not anchor:
                trial.rounds = [
                    {pair: s * scale for pair, s in times.items()} for times in trial.rounds
                ]
                self.tried.append(trial)

    @property
    def _size_limit(self) -> int:
        return min(trial.bytes for trial in (self.source, *self.defaults))

    def _choice(self, trials: list[Trial]) -> Trial:
        def cost(trial: Trial) -> float:
            if self.goal == "speed" or trial.bytes <= self._size_limit:
                return trial.score
            return trial.score * OVERSIZE_PENALTY if trial.bytes <= self.source.bytes else math.inf

        least = min(map(cost, trials))
        return min((t for t in trials if cost(t) <= least * SAME_SPEED), key=lambda t: t.bytes)

    def _shrunk(self, leader: Trial) -> Trial:
        """Keys that break ties, and stronger compression, which is no slower to read."""
        self.progress("Making the fastest order smaller", 0)
        layout = leader.layout
        assert layout
        sample, order = self.sample(leader), layout.order
        if isinstance(order, SortedBy):
            order = self.packer.break_ties(
                order.keys, layout, sample, time.monotonic() + self._left / 8
            )
        rows = self.packer.in_order(sample, order)
        layout = replace(layout, order=order, page_rows=layout.group_rows, columns=())
        layouts = {}
        for larger in (1, 4)[: self._affordable()]:
            wider = replace(
                layout, group_rows=layout.group_rows * larger, page_rows=layout.group_rows * larger
            )
            wanted = (
                self._size_limit
                / leader.bytes
                * self.packer.packed(leader.layout or layout, sample)[1]
            )
            packed = self._compressed(wider, rows, self._left / 5, wanted * 0.98)
            layouts[
                f"{order or 'in the same order'}, {packed.codec}, groups of {packed.group_rows:,}"
            ] = packed
        self._time(
            self.trials.write_all(layouts, like=leader if order == _order(leader) else None), leader
        )
        return self._choice([t for t in self.tried if t is leader or t.label in layouts])

    def _variations(self, leader: Trial) -> Iterator[tuple[str, Parquet]]:
        """One change each, the likeliest to matter first."""
        layout, known = leader.layout, [trial.layout for trial in self.tried]
        assert layout
        layout = (
            self.packer.packed(layout, self.sample(leader))[0] if self._affordable() > 0 else layout
        )
        rows = min(layout.group_rows, self.dataset.rows)

        def queried_with(codec: str) -> Parquet:
            queried = self.packer.queried
            return replace(
                layout,
                columns=tuple(
                    replace(c, codec=codec) if c.path in queried else c for c in layout.columns
                ),
            )

        leading = layout.order.columns[:1] if layout.order else ()
        looked_up = {t.column for scans in self.scans for s in scans for t in s.tests if t.equality}
        looked_up = {
            c for c in looked_up - set(leading) if self.dataset.schema.field(c).type != pa.bool_()
        }
        changes = {
            "no codec where queried": queried_with("none"),
            "half-size groups": replace(layout, group_rows=max(rows // 2, 1_024)),
            "double-size groups": replace(
                layout,
                group_rows=rows * 2 if 2 * rows * self._row_bytes <= MAX_GROUP_BYTES else rows,
            ),
            "snappy where queried": queried_with("snappy"),
            "Bloom filters": replace(
                layout, bloom_filters=tuple(sorted(looked_up & {c.path for c in layout.columns}))
            ),
            "one page a chunk": replace(layout, page_rows=rows),
            "small indexed pages": replace(layout, page_rows=4_096, page_index=True),
        }
        for change, varied in changes.items():
            if varied != layout and varied not in known:
                yield f"{leader.label}, {change}", varied

    @property
    def _row_bytes(self) -> float:
        return max(self.dataset.memory_bytes() / self.dataset.rows, 1)

    def _smallest(self) -> Parquet:
        rows = max(1_024, min(LARGEST_GROUP_ROWS, int(MAX_GROUP_BYTES / self._row_bytes)))
        layout = Parquet(group_rows=rows, page_rows=rows, page_bytes=16 << 20)
        sample = self.sample()
        orders: list[Order] = [None]
        if not self.keep_order:
            self.progress("Trying orders on a sample", 0)
            found = self.packer.break_ties((), layout, sample, time.monotonic() + self._left * 0.4)
            orders += [found] if found else []
        # Samples mislead, so the whole table decides, with light compression.
        layouts = {
            str(o or "in the same order"): self.packer.packed(
                replace(layout, order=o), self.packer.in_order(sample, o)
            )[0]
            for o in orders
        }
        if len(layouts) > 1 and self._affordable() >= 2:
            self.progress("Writing the finalists", 0)
            self._time(self.trials.write_all(layouts))
        smallest = min(self.tried, key=lambda trial: trial.bytes, default=None)
        order = (
            _order(smallest)
            if smallest
            else None
            if self.trials.bench.faults.keys() & layouts
            else orders[-1]
        )
        self.progress("Choosing the compression level", 0)
        in_order = self.sample(smallest) if smallest else self.packer.in_order(sample, order)
        return self._compressed(
            replace(layout, order=order), in_order, self._left - self._write_seconds, 0
        )

    def _compressed(
        self, layout: Parquet, rows: pa.Table, seconds: float, enough: float
    ) -> Parquet:
        """The lowest level that brings the rows down to `enough` bytes, or the highest with which
        the table can be written in `seconds`."""
        deadline = time.monotonic() + seconds
        best, size = self.packer.packed(replace(layout, codec="zstd-3"), rows)
        for level in (9, 15, 19):
            if size <= enough:
                break
            codec, started = f"zstd-{level}", time.monotonic()
            stronger = replace(
                best, codec=codec, columns=tuple(replace(c, codec=codec) for c in best.columns)
            )
            found = size_with(stronger, rows)
            if (
                time.monotonic() + (time.monotonic() - started) * self.dataset.rows / len(rows)
                > deadline
            ):
                break
            best, size = stronger, found
        return best


def _order(trial: Trial) -> Order:
    return trial.layout.order if trial.layout else None
