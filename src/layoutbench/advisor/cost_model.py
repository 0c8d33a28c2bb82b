"""Which orders and row groups would let a workload skip most, worked out on a sample.

It only picks what is worth writing and timing. No figure from here is reported as measured.
"""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import sql
from ..data.dataset import Dataset
from ..data.digest import raw
from ..data.filters import MIDDLE
from ..engines.workload import TableScan
from ..layouts.order import Bands, Order, SortedBy, ZOrder
from ..layouts.sorting import can_sort, sort_indices
from ..parquet.predicates import Predicate
from ..parquet.pruning import Ranges, may_match

SAMPLE_ROWS = 120_000
MAX_KEYS = 4
GROUP_ROWS = [1 << bits for bits in range(13, 21)]
MAX_GROUPS, MAX_GROUP_BYTES = 3_000, 400_000_000
# Rough costs in seconds, which need only rank layouts: a query, a column chunk's entry in the
# footer, opening a chunk, and decoding a byte.
QUERY_COST, ENTRY_COST, CHUNK_COST, BYTE_COST = 7e-4, 6e-7, 4e-5, 2.5e-10
SAME_COST = 1.03
BAND_SKEWS = (0.7, 1, 1.4)  # times the number of bands that would give each key an equal share
UNSEEN_GAPS = 3  # a group's true range reaches a few of its sample's gaps further

Family = list[tuple[Order, int]]  # orders, each with the rows in a group


@dataclass(frozen=True)
class Arrangement:
    order: Order
    group_rows: int
    cost: float


class CostModel:
    def __init__(self, dataset: Dataset, queries: list[list[TableScan]], threads: int) -> None:
        self._dataset, self._queries, self._threads = dataset, queries, threads
        every = (found for scans in queries for scan in scans for found in scan.filters)
        filters = [
            (name, tree) for name, tree in every if can_sort(dataset.schema.field(name).type)
        ]
        drawn = np.random.default_rng(1).choice(dataset.rows, min(dataset.rows, SAMPLE_ROWS), False)
        self._sample = dataset.take(
            np.sort(drawn), list(dict.fromkeys(name for name, _ in filters))
        )
        self._ranks = {name: _ranks(self._sample[name]) for name in self._sample.schema.names}
        self._in_ranks: dict[Any, Predicate] = {}  # each filter, as the ranks that pass it
        # On more threads, DuckDB may give an Arrow table's rows back in another order.
        with sql.connect(enable_external_access=False, threads=1) as connection:
            for name, tree in dict.fromkeys(filters):
                with suppress(duckdb.Error):  # then it skips nothing
                    self._in_ranks[tree] = Predicate(
                        name, "in", self._matching(name, tree, connection)
                    )
        uses = Counter(name for name, tree in filters if tree in self._in_ranks)
        self.keys = [column for column, _ in uses.most_common(MAX_KEYS)]

    @property
    def group_sizes(self) -> list[int]:
        rows, row_bytes = self._dataset.rows, self._dataset.memory_bytes() / self._dataset.rows
        fitting = [
            n
            for n in GROUP_ROWS
            if rows / n <= MAX_GROUPS and n * row_bytes <= MAX_GROUP_BYTES and n < 2 * rows
        ]
        return fitting or [max(1_024, min(GROUP_ROWS[-1], int(MAX_GROUP_BYTES / row_bytes)))]

    def arrangements(self, *, sort: bool) -> list[Arrangement]:
        """The best of each family of orders, cheapest first. The source's order is among them."""
        ranks = lru_cache(1)(self._ranks_in)
        best = []
        for family in self._families() if sort else [self._at_every_size(None)]:
            options = [
                Arrangement(order, rows, self._cost(ranks(order), rows)) for order, rows in family
            ]
            least = min(option.cost for option in options)
            # Larger groups compress better, so they win ties.
            best.append(
                max(
                    (o for o in options if o.cost <= SAME_COST * least),
                    key=lambda o: (o.group_rows, -o.cost),
                )
            )
        return sorted(
            best, key=lambda found: round(math.log(found.cost), 1)
        )  # simple ones win ties

    def _families(self) -> Iterator[Family]:
        yield self._at_every_size(None)
        for key in self.keys:
            yield self._at_every_size(SortedBy(key))
        for first, second in itertools.permutations(self.keys, 2):
            yield self._at_every_size(SortedBy(first, second)) + self._tilings([first], second)
        for first, second in itertools.combinations(self.keys, 2):
            yield self._at_every_size(ZOrder(first, second))
        for count in range(3, len(self.keys) + 1):
            for last in self.keys[:count]:
                if family := self._tilings([key for key in self.keys[:count] if key != last], last):
                    yield family

    def _at_every_size(self, order: Order) -> Family:
        return [(order, rows) for rows in self.group_sizes]

    def _tilings(self, coarse: list[str], last: str) -> Family:
        """Each key cuts the bands before it into about as many, the last into row groups."""
        found: Family = []
        for most_rows in self.group_sizes:
            even = (self._dataset.rows / most_rows) ** (1 / (len(coarse) + 1))
            for bands in sorted({round(even * skew) for skew in BAND_SKEWS} - {0, 1}):
                outer = bands ** len(coarse)
                inner = math.ceil(self._dataset.rows / most_rows / outer)
                rows = math.ceil(self._dataset.rows / (outer * inner))
                keys = (
                    Bands(key, rows * inner * outer // bands**n) for n, key in enumerate(coarse, 1)
                )
                found.append((SortedBy(*keys, last), rows))
        return found

    def _ranks_in(self, order: Order) -> dict[str, np.ndarray]:
        if not order:
            return self._ranks
        indices = sort_indices(self._sample, order, sql.shared(), self._dataset.rows).to_numpy()
        return {name: found[indices] for name, found in self._ranks.items()}

    def _cost(self, ranks: dict[str, np.ndarray], group_rows: int) -> float:
        dataset, group_rows = self._dataset, min(group_rows, self._dataset.rows)
        groups = math.ceil(dataset.rows / group_rows)
        starts = -(-np.arange(groups) * group_rows * len(self._sample) // dataset.rows)
        starts = starts.clip(max=len(self._sample) - 1)
        ranges = {}
        for name, found in ranks.items():
            least, greatest = np.fmin.reduceat(found, starts), np.fmax.reduceat(found, starts)
            room = (greatest - least) * UNSEEN_GAPS * groups / len(found)
            known = ~np.isnan(least)
            ranges[name] = Ranges(least - room, greatest + room, known, ~known, known)

        def seconds(scan: TableScan) -> float:
            where = tuple(
                self._in_ranks[tree] for _, tree in scan.filters if tree in self._in_ranks
            )
            count = max(int(may_match(where, ranges).sum()), 1) if where else groups
            group_bytes = (
                dataset.memory_bytes(scan.columns) * group_rows / dataset.rows
                if scan.columns
                else 0
            )
            reading = math.ceil(count / self._threads) * (
                CHUNK_COST * len(scan.columns) + BYTE_COST * group_bytes
            )
            return ENTRY_COST * groups * len(dataset.schema) + reading

        return statistics.geometric_mean(
            QUERY_COST + sum(map(seconds, scans)) for scans in self._queries
        )

    def _matching(
        self, column: str, tree: Any, connection: duckdb.DuckDBPyConnection
    ) -> np.ndarray:
        """The ranks that pass. A value too rare for the sample is taken to lie near the middle."""
        connection.register("t", self._sample.select([column]))
        passes = connection.sql(f"SELECT coalesce(({tree.sql('duckdb')})::BOOLEAN, false) FROM t")
        ranks = self._ranks[column]
        found = ranks[passes.to_arrow_table()[0].to_numpy()]
        return np.unique(found if len(found) else np.sort(ranks)[[int(len(ranks) * MIDDLE)]])


def _ranks(column: pa.ChunkedArray) -> np.ndarray:
    """NaN for a null, which statistics leave out."""
    ranks = pc.rank(raw(column), tiebreaker="dense").to_numpy()
    return np.where(column.is_null().to_numpy(), np.nan, ranks)
