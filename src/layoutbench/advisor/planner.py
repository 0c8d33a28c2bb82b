"""The layouts that the model expects most of, with all their settings chosen together."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..data.kinds import columns_holding, is_inside, is_time
from ..layouts.parquet import Parquet
from ..measure.verdicts import ROUGHLY
from ..parquet.footer import leaf_types
from .cost_model import CostModel
from .search import LEAST_GROUP_ROWS, Search
from .sketch import ColumnSketch, Sketch, column_sketches, footer_with
from .skipping import Skipping, spreads
from .tilings import Arrangement, Tiler
from .trials import Trial

MAX_GROUPS, MAX_TRIED_KEYS = 2_048, 10
MOST_FOOTERS = 200
INDEXED_PAGE_ROWS = 4_096
# Costs are logarithms of time. Slowing a kind by 1% costs as much as slowing them all by 1%.
HARM_COST = 1.0
SIZE_COSTS = {"balanced": 0.1, "speed": 0.01}  # at 0.1, a file may be 10% larger to be 1% faster
STATISTICS_COST = 0.03  # dropping them must gain this much, as other queries may want them
FILES_COST = 0.04  # so that noise doesn't choose smaller files
USELESS_SPREAD = 0.9
# The share of the size limit to aim for, going by a sample alone, and by a file that was written.
SAMPLED_AIM, WRITTEN_AIM = 0.95, 0.99
WORTH_TUNING = 0.05  # by which an order's rough cost may be above that of one that fits
ORDERING_SHARE, TUNING_SHARE, COMPRESSING_SHARE = 0.15, 0.08, 0.12  # of the time that is left


@dataclass(frozen=True)
class Aim:
    most_bytes: float
    partitions: tuple[str, ...]
    harmless: bool = True  # whether no kind may get slower
    sorting: bool = True


class Planner:
    def __init__(self, search: Search) -> None:
        self._search, kinds, schema = search, search.kinds, search.dataset.schema
        found = [
            (number, scan)
            for number, kind in enumerate(kinds)
            for example in kind.examples
            for scan in example.scans(schema)
        ]
        numbers, scans = zip(*found, strict=True)
        shares = np.array([np.equal(numbers, n) / len(k.examples) for n, k in enumerate(kinds)])
        others = dict(kinds[0].examples[0].others)
        skipping = Skipping(search.random_rows, search.dataset.rows, scans, others)
        timer, self._types = search.trials.timer, leaf_types(schema)
        self._model = CostModel(
            skipping,
            scans,
            shares,
            list(self._types),
            timer.engines,
            timer.threads,
            search.request.link,
        )
        self._weights = self._as_array(search.trials.weights, 0)
        self._size_cost = SIZE_COSTS[search.request.goal]
        self._before = self._as_array(search.before.times, math.inf)

        uses = Counter[str]()
        for number, scan in found:
            uses.update(
                dict.fromkeys(
                    skipping.filtered(scan),
                    self._weights[:, number].sum() / len(kinds[number].examples),
                )
            )
        self.distinct = {
            name: skipping.distinct(name) for name, _ in (+uses).most_common(MAX_TRIED_KEYS)
        }
        self._filtered = set(uses)
        lookups = {c.column for scan in scans for c in scan.conditions if c.lookup}
        self._lookups = tuple(
            p for p, kind in self._types.items() if p in lookups and kind != "BOOLEAN"
        )
        read = {name for scan in scans for name in scan.columns}
        self._queried = [p for p in self._types if any(is_inside(p, name) for name in read)]
        self._neighbours = cache(search.neighbours)
        self._file_rows = cache(search.file_rows)
        self._options = cache(self._measure_options)
        self._written = cache(self._sketch_of)

    def calibrate(self) -> None:
        search = self._search
        files = [t for t in (search.before, *search.defaults, *search.tried) if t.rounds]
        sketches = ((self._written(trial), trial) for trial in files)
        if timed := [(s, self._as_array(trial.times, math.nan)) for s, trial in sketches if s]:
            self._model.calibrate(timed)

    def seconds(self, sketch: Sketch) -> float:
        return math.exp((self._weights * np.log(self._model.predict(sketch))).sum())

    def cost(self, sketch: Sketch, aim: Aim) -> float:
        return self._cost_of(self._model.predict(sketch), aim) + self._size_cost * math.log(
            sketch.bytes
        )

    def measured_cost(self, trial: Trial, aim: Aim) -> float:
        if trial.bytes > aim.most_bytes or trial.partitions != aim.partitions:
            return math.inf
        upkeep = self._size_cost * math.log(trial.bytes) + FILES_COST * math.log(len(trial.paths))
        return self._cost_of(self._as_array(trial.times, 1), aim) + upkeep

    def may_harm(self, trial: Trial) -> bool:
        slowdowns = self._as_array(trial.times, 0) / self._before
        return bool((slowdowns[self._weights > 0] > 1 / ROUGHLY).any())

    def proposals(self, aim: Aim) -> list[Sketch]:
        """The best first, of those that fit. If none does, the smallest."""
        search, clock = self._search, self._search.trials.clock
        keys, threads = aim.partitions, search.trials.timer.threads
        rows = search.unit(keys).rows
        usual = min(Parquet().group_rows, search.largest_group, rows if keys else math.inf)
        rough = self._tuned(Arrangement(None, int(usual), keys), aim)

        def rough_cost(arrangement: Arrangement) -> float:
            sketch = replace(rough, layout=self._layout(arrangement))
            return min(self.cost(sketch.but(bloom_filters=b), aim) for b in {(), self._lookups})

        distinct = {
            name: n for name, n in self.distinct.items() if aim.sorting and name not in keys
        }
        least = max(LEAST_GROUP_ROWS, search.dataset.rows // MAX_GROUPS)
        tiler = Tiler(rows, distinct, least, search.largest_group, threads, keys)
        ordered_by = search.after_share(ORDERING_SHARE)
        tilings = tiler.best(rough_cost, lambda: clock() > ordered_by)
        tried = (Arrangement.of(trial.layout) for trial in search.tried if trial.layout)
        allowed = (a for a in tried if a.partitions == keys and (aim.sorting or not a.order))
        tuned = {arrangement: self._tuned(arrangement, aim) for arrangement in allowed}
        tuned_by, bar = search.after_share(TUNING_SHARE), math.inf
        for tiling in tilings:
            for arrangement in sorted(tiler.arrangements(tiling), key=rough_cost)[:2]:
                if (cost := rough_cost(arrangement)) <= bar:
                    tuned[arrangement] = sketch = self._tuned(arrangement, aim)
                    if clock() > tuned_by:
                        bar = -math.inf
                    elif sketch.bytes <= aim.most_bytes:
                        bar = min(bar, max(cost, self.cost(sketch, aim)) + WORTH_TUNING)
        every = [*tuned.values(), rough]
        fitting = [sketch for sketch in every if sketch.bytes <= aim.most_bytes]
        return sorted(fitting, key=lambda s: self.cost(s, aim)) or [
            min(every, key=lambda s: s.bytes)
        ]

    def _tuned(self, arrangement: Arrangement, aim: Aim) -> Sketch:
        """From a small file, it takes the changes that gain most for their bytes."""
        tried = self._search.tried
        trial = next(
            (t for t in tried if t.layout and Arrangement.of(t.layout) == arrangement), None
        )
        most = aim.most_bytes * (WRITTEN_AIM if trial else SAMPLED_AIM)
        options = self._options(arrangement, trial)
        best = unbounded = self._improved(options.small, options, aim, math.inf)
        if best.bytes > most:
            best = self._improved(options.small, options, aim, most)
        if best.bytes > most or self.cost(best, aim) > self.cost(unbounded, aim) + WORTH_TUNING:
            best = self._improved(options.smaller(), options, aim, most)
        bare = best.but(no_statistics=options.without_use)
        return bare if self.cost(bare, aim) < self.cost(best, aim) - STATISTICS_COST else best

    def _improved(self, sketch: Sketch, options: Options, aim: Aim, most_bytes: float) -> Sketch:
        def with_filter(name: str) -> Callable[[Sketch], Sketch]:
            return lambda s: s.but(bloom_filters=tuple(sorted({*s.layout.bloom_filters, name})))

        def with_column(column: ColumnSketch) -> Callable[[Sketch], Sketch]:
            return lambda s: s.with_columns([column])

        def worth(change: Callable[[Sketch], Sketch]) -> float:
            changed = change(sketch)
            return (cost - self.cost(changed, aim)) / max(changed.bytes - sketch.bytes, 1)

        changes = [*map(with_filter, options.lookups), *map(with_column, options.quicker)]
        for _ in range(2):  # what was ranked by the first file may suit the second better
            cost = self.cost(sketch, aim)
            worths = {change: worth(change) for change in changes}
            for change in sorted(
                filter(lambda c: worths[c] > 0, changes), key=worths.__getitem__, reverse=True
            ):
                changed = change(sketch)
                if (
                    changed.bytes <= max(most_bytes, sketch.bytes)
                    and (new := self.cost(changed, aim)) < cost
                ):
                    sketch, cost = changed, new
        return sketch

    def _layout(self, arrangement: Arrangement) -> Parquet:
        """Small, indexed pages pay only where the rows of a group are in order."""
        order, rows = arrangement.order, arrangement.group_rows
        indexed = arrangement.sorts_within_groups and rows >= 4 * INDEXED_PAGE_ROWS
        page_rows = INDEXED_PAGE_ROWS if indexed else rows
        return Parquet(
            order=order,
            group_rows=rows,
            page_rows=page_rows,
            page_index=indexed,
            partitions=arrangement.partitions,
            file_rows=self._file_rows(arrangement.partitions),
        )

    def _measure_options(self, arrangement: Arrangement, trial: Trial | None) -> Options:
        """On whole groups of the trial's file, or else on a sample in that order."""
        search, layout = self._search, self._layout(arrangement)
        keys = arrangement.partitions
        if trial:
            rows = search.whole_groups(trial)
        else:
            rows = search.likely_groups(self._neighbours(keys), layout)
        lookups = tuple(name for name in self._lookups if name not in keys)

        def sketches(planned: Parquet) -> tuple[ColumnSketch, ...]:
            filtered = replace(planned, bloom_filters=lookups)
            return column_sketches([footer_with(filtered, rows)], planned.columns)

        scales = dict.fromkeys(self._types, 1.0)
        if trial and trial.layout and (whole := self._written(trial)):
            pairs = zip(whole.columns, sketches(trial.layout), strict=True)
            scales = {real.layout.path: real.stored / part.stored for real, part in pairs}

        def sketch_of(planned: Parquet) -> Sketch:
            columns = tuple(c.scaled(scales[c.layout.path]) for c in sketches(planned))
            return Sketch(layout, columns, search.dataset.rows, len(search.trials.parts(keys)))

        def smaller() -> Sketch:
            """Slow codecs take long to try, so they wait until a written file has proved too large."""
            seconds = COMPRESSING_SHARE * search.left * len(rows) / search.dataset.rows
            chooser, readers = search.chooser, search.chooser.readers
            if not (trial and trial.bytes > search.before.bytes):
                chooser = replace(chooser, readers=readers._replace(slow_codecs=()))
            return sketch_of(chooser.compressed(layout, rows, seconds=seconds, enough=0))

        small = sketch_of(search.chooser.encoded(layout, rows)[0])
        filters = {column.layout.path: column.bloom_filter for column in small.columns}
        queried = rows.select(columns_holding(rows.schema, self._queried))
        quicker = [
            column.scaled(scales[path])._replace(bloom_filter=filters[path])
            for column in (search.chooser.quicker(layout, queried) if queried.schema else ())
            if (path := column.layout.path) in self._queried
        ]
        # Statistics may tell partitions apart, and with few groups to a file they cost little.
        unused = () if keys else self._without_use(search.in_order(search.random_rows, layout))
        return Options(small, cache(smaller), quicker, lookups, tuple(unused))

    def _without_use(self, rows: pa.Table) -> Iterator[str]:
        """Columns whose statistics could rule nothing out, and that no query reads."""
        for name, spread in spreads(rows):
            useful = name in self._queried or is_time(rows.schema.field(name).type)
            if spread > USELESS_SPREAD and name in self._types and not useful:
                yield name

    def _sketch_of(self, trial: Trial) -> Sketch | None:
        """None for files that the model can't describe."""
        paths, known = trial.paths, self._search.random_rows.schema.names
        if trial.stored.format != "parquet" or not set(trial.partitions) <= set(known):
            return None
        footers = list(map(pq.read_metadata, paths[:: math.ceil(len(paths) / MOST_FOOTERS)]))
        footers = [f for f in footers if f.num_rows and f.schema.equals(footers[0].schema)]
        chunks = [f.row_group(0).column(n) for f in footers[:1] for n in range(f.num_columns)]
        # It takes every filtered column to have statistics, which INT96 times lack.
        bare = {chunk.path_in_schema for chunk in chunks if not chunk.is_stats_set}
        if not footers or (bare & self._filtered and not trial.layout):
            return None
        return Sketch.of(
            trial.layout, trial.partitions, footers, self._search.dataset.rows, len(paths)
        )

    def _cost_of(self, times: np.ndarray, aim: Aim) -> float:
        harm = np.log(np.maximum(times / self._before, 1))[self._weights > 0].sum()
        return float((self._weights * np.log(times)).sum() + HARM_COST * harm * aim.harmless)

    def _as_array(self, values: dict[tuple[int, str], float], missing: float) -> np.ndarray:
        engines, kinds = self._search.trials.timer.engines, range(len(self._search.kinds))
        return np.array(
            [[values.get((n, engine), missing) for n in kinds] for engine in engines], float
        )


@dataclass(frozen=True)
class Options:
    """What the columns can be, in one arrangement."""

    small: Sketch
    smaller: Callable[[], Sketch]  # with codecs that are slow to write
    quicker: list[ColumnSketch]
    lookups: tuple[str, ...]
    without_use: tuple[str, ...]
