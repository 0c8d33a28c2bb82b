"""How much of the table each query would have to read in a given order, worked out on a sample."""

import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import sql
from ..data.digest import raw
from ..layouts.order import Order, SortedBy
from ..layouts.sorting import can_sort, sort_indices
from ..parquet.predicates import AnyOf, Clause, Predicate
from ..parquet.pruning import Ranges, may_match
from ..workload.kinds import with_tables
from ..workload.scans import Condition, TableScan
from .tilings import Arrangement

SIZE_DOUBT = 0.2  # of a group, by which the sample may overstate a partition
UNSEEN_GAPS = 1  # a group's true range reaches about one of its sample's gaps further
TELLING_MATCHES = 5  # in the sample. With fewer, filters are taken to be independent
CLUSTER_ROWS, CLUSTER_BLOCKS = 4_096, 32

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Passing:
    """What passes a condition."""

    ranks: Predicate
    mask: np.ndarray  # over the sample
    share: float  # of the table's rows


class Skipping:
    """Arrays have a row for each scan. No figure from here is reported as measured."""

    def __init__(
        self, sample: pa.Table, rows: int, scans: Sequence[TableScan], others: Mapping[str, str]
    ) -> None:
        """`sample` is random, flattened, and in the order of a table of so many rows."""
        self._rows, self._scans, self._random = rows, scans, random.Random(1)
        every = dict.fromkeys(c for scan in scans for c in scan.conditions)
        usable = [c for c in every if can_sort(sample.schema.field(c.column).type)]
        names = list(dict.fromkeys(c.column for c in usable))
        self._ranks = {name: _ranks(sample[name]) for name in names}
        self._keys = pa.table(
            {name: pa.array(r, pa.int32(), from_pandas=True) for name, r in self._ranks.items()}
        )
        self._passing: dict[Condition, Passing] = {}
        with with_tables(sample.select(names or sample.schema.names[:1]), others) as connection:
            for condition in usable:
                with suppress(duckdb.Error):  # then it skips nothing
                    self._passing[condition] = self._passes(condition, connection)
        self.matches = np.array([max(self._share(scan) * rows, 1) for scan in scans])
        self._in_order = lru_cache(64)(self._ranks_in)
        self.left = cache(self._left)
        self.holding = cache(self._holding)
        self.units = cache(self._units)
        self.files_left = cache(self._files_left)
        self._sample, self._partition_of = sample, cache(self._number_partitions)

    def distinct(self, column: str) -> int:
        return int(np.nan_to_num(self._ranks[column]).max())

    def filtered(self, scan: TableScan) -> list[str]:
        return [c.column for c in scan.conditions if c in self._passing]

    def _units(self, cut: Arrangement) -> int:
        """The number of groups, or of pages if the arrangement's rows are a page's."""
        return int(self._unit_counts(cut).sum())

    def _files_left(self, keys: Keys) -> np.ndarray:
        """The share of the partitions that their names leave."""
        ranges = self._ranges(Arrangement(None, self._rows, keys))
        clauses = (self._clause(scan, True, keys) for scan in self._scans)
        return np.array([may_match(clause, ranges).mean() if clause else 1 for clause in clauses])

    def _left(self, cut: Arrangement, indirect: bool) -> np.ndarray:
        """How many of the units statistics leave."""
        ranges, units = self._ranges(cut), self.units(cut)
        clauses = (self._clause(scan, indirect, self._ranks) for scan in self._scans)
        return np.array(
            [max(may_match(c, ranges).mean() * units, 1) if c else units for c in clauses]
        )

    def _holding(self, cut: Arrangement) -> list[dict[str, float]]:
        """For each column that a scan looks values up in: of the groups whose range admits them,
        the share that really holds one."""
        ranges, groups = self._ranges(cut), self.units(cut)

        def share(found: Passing) -> float:
            admitting = max(may_match(found.ranks, ranges).mean() * groups, 1)
            return -math.expm1(-found.share * self._rows / admitting)

        return [
            {
                c.column: share(self._passing[c])
                for alternatives in scan.filters
                for c in (() if alternatives[1:] else alternatives[0])
                if c.lookup and c in self._passing
            }
            for scan in self._scans
        ]

    def _clause(self, scan: TableScan, indirect: bool, columns: Collection[str]) -> Clause:
        def usable(conditions: Sequence[Condition]) -> Clause:
            known = (c for c in conditions if c in self._passing and (c.direct or indirect))
            return tuple(self._passing[c].ranks for c in known if c.column in columns)

        every = (tuple(map(usable, alternatives)) for alternatives in scan.filters)
        return tuple(AnyOf(sides) if sides[1:] else sides[0] for sides in every if all(sides))

    def _number_partitions(self, keys: Keys) -> np.ndarray:
        """For each row of the sample."""
        ranks = [np.nan_to_num(_ranks(self._sample[key])) for key in keys]
        return np.unique([np.zeros(len(self._sample)), *ranks], axis=1, return_inverse=True)[1]

    def _unit_counts(self, cut: Arrangement) -> np.ndarray:
        """For each partition."""
        rows = np.bincount(self._partition_of(cut.partitions)) * self._rows // len(self._sample)
        return (
            np.ceil(rows / cut.group_rows - (SIZE_DOUBT if cut.partitions else 0))
            .clip(1)
            .astype(int)
        )

    def _ranges(self, cut: Arrangement) -> dict[str, Ranges]:
        size, counts = len(self._sample), self._unit_counts(cut)
        sizes = np.bincount(self._partition_of(cut.partitions))
        places = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        offsets = -(-places * cut.group_rows * size // self._rows)
        starts = np.unique(np.repeat(sizes.cumsum() - sizes, counts) + offsets)
        starts, ranges = starts[starts < size], {}
        for name, ranks in self._in_order(cut.order, cut.partitions).items():
            least, greatest = np.fmin.reduceat(ranks, starts), np.fmax.reduceat(ranks, starts)
            room, known = (greatest - least) * UNSEEN_GAPS * len(starts) / size, ~np.isnan(least)
            ranges[name] = Ranges(least - room, greatest + room, known, ~known, known)
        return ranges

    def _ranks_in(self, order: Order, keys: Keys) -> dict[str, np.ndarray]:
        numbers = self._partition_of(keys)
        if not order:
            indices = np.argsort(numbers, stable=True)
        else:
            table = self._keys.append_column("", [numbers])
            order = SortedBy("", *order.keys) if keys and isinstance(order, SortedBy) else order
            indices = sort_indices(
                table, order, sql.shared(), self._rows, apart=bool(keys)
            ).to_numpy()
        return {name: ranks[indices] for name, ranks in self._ranks.items()}

    def _passes(self, condition: Condition, connection: duckdb.DuckDBPyConnection) -> Passing:
        query = f"SELECT coalesce(({condition.sql})::BOOLEAN, false) FROM t"
        mask, ranks = (
            connection.sql(query).to_arrow_table()[0].to_numpy(),
            self._ranks[condition.column],
        )
        # A value that is too rare for the sample could lie anywhere.
        passing = (
            np.unique(ranks[mask]) if mask.any() else ranks[[self._random.randrange(len(ranks))]]
        )
        rare = mask.sum() <= 1 and len(ranks) < self._rows
        count = min(_rare_count(ranks), 1) if rare else mask.sum()
        share = max(count / len(ranks), 1 / self._rows)
        if np.isnan(passing).any():
            return Passing(Predicate(condition.column, ">=", 0), mask, share)
        return Passing(Predicate(condition.column, "in", passing), mask, share)

    def _share(self, scan: TableScan) -> float:
        """Of the rows, that pass all its filters."""
        mask, share = np.ones(len(self._keys), bool), 1.0
        for alternatives in scan.filters:
            if all(c in self._passing for side in alternatives for c in side):
                sides = [[self._passing[c] for c in side] for side in alternatives]
                mask &= np.any([np.all([p.mask for p in side], 0) for side in sides], 0)
                share *= min(sum(math.prod(p.share for p in side) for side in sides), 1)
        return float(mask.mean()) if mask.sum() >= TELLING_MATCHES else share


def spreads(rows: pa.Table) -> Iterator[tuple[str, float]]:
    """For each column that has an order, the share of the rows that a stretch's range covers.
    Near 0, the order serves a filter on it; near 1, its statistics tell nothing."""
    rows = rows.take(np.arange(0, len(rows), max(len(rows) // CLUSTER_ROWS, 1)))
    starts = np.unique(np.arange(CLUSTER_BLOCKS) * len(rows) // CLUSTER_BLOCKS)
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        ranks = _ranks(column) if can_sort(column.type) else np.zeros(0)
        if len(known := np.sort(ranks[~np.isnan(ranks)])):
            least, greatest = (f.reduceat(ranks, starts) for f in (np.fmin, np.fmax))
            covered = np.searchsorted(known, greatest, "right") - np.searchsorted(known, least)
            yield name, float(covered.mean() / len(known))


def _ranks(column: pa.ChunkedArray) -> np.ndarray:
    """NaN for a null, which statistics leave out."""
    ranks = pc.rank(raw(column), tiebreaker="dense").to_numpy()
    return np.where(column.is_null().to_numpy(), np.nan, ranks)


def _rare_count(ranks: np.ndarray) -> float:
    """How often a value that the sample has once is to be expected in it, by Good and Turing."""
    seen = Counter(np.unique(ranks, return_counts=True)[1].tolist())
    return 2 * seen[2] / max(seen[1], 1)
