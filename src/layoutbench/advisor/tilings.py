"""Orders that cut the table into tiles, a row group each, and the search among them."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from ..layouts.order import Bands, Order, SortedBy, ZOrder
from ..layouts.parquet import Parquet

MAX_KEYS = 5
FEW_VALUES = 32  # such a column can be a plain key, which parts its values exactly
LEAST_GAIN = 0.01  # in the logarithm of the time, for a step to count
FEW_KEYS = 4  # with no more, there is time to try each tiling with its last key sorted too
PATIENCE = 2  # cuts in a row that gain nothing
LONE_BANDS = (8, 16, 64)
STEPS = (1 / 2, 2 / 3, 3 / 2, 2)


@dataclass(frozen=True)
class Tiling:
    """Each key cuts every tile so far into so many."""

    exact: tuple[tuple[str, int], ...] = ()  # into the column's values
    banded: tuple[tuple[str, int], ...] = ()  # into bands of equal rows
    unsorted: int = 1  # and last, as the rows come

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(name for name, _ in (*self.exact, *self.banded))

    @property
    def tiles(self) -> int:
        return math.prod(cuts for _, cuts in (*self.exact, *self.banded)) * self.unsorted


@dataclass(frozen=True)
class Arrangement:
    order: Order
    group_rows: int
    partitions: tuple[str, ...] = ()

    @classmethod
    def of(cls, layout: Parquet) -> Arrangement:
        return cls(layout.order, layout.group_rows, layout.partitions or ())

    @property
    def sorts_within_groups(self) -> bool:
        return isinstance(self.order, ZOrder) or bool(
            self.order and isinstance(self.order, SortedBy) and isinstance(self.order.keys[-1], str)
        )


@dataclass(frozen=True)
class Tiler:
    rows: int
    distinct: Mapping[str, int]  # for each column that may be a key
    least_rows: int  # in a group
    most_rows: int
    threads: int
    partitions: tuple[str, ...]  # with these, `rows` are those of a large one

    def arrangements(self, tiling: Tiling) -> list[Arrangement]:
        """Rows keep the input's order within a tile, which often compresses better. Or the last
        key sorts them, which lets pages be skipped too."""
        unsorted = max(
            tiling.unsorted,
            math.ceil(self.rows / self.most_rows / (tiling.tiles // tiling.unsorted)),
        )
        group_rows = math.ceil(self.rows / replace(tiling, unsorted=unsorted).tiles)
        keys: list[str | Bands] = []
        rows = group_rows * unsorted
        for name, cuts in reversed(tiling.banded):
            keys.insert(0, Bands(name, rows))
            rows *= cuts
        keys[:0] = [name for name, _ in tiling.exact]
        orders: list[Order] = [SortedBy(*keys) if keys else None]
        if tiling.banded:
            orders.append(SortedBy(*keys[:-1], tiling.banded[-1][0]))
        if len(tiling.banded) == 2 and not (tiling.exact or self.partitions):
            orders.append(ZOrder(*(name for name, _ in tiling.banded)))
        return [Arrangement(order, group_rows, self.partitions) for order in orders]

    def best(
        self, cost: Callable[[Arrangement], float], is_late: Callable[[], bool]
    ) -> list[Tiling]:
        """The best that was seen with each set of keys, cheapest first. It adds the cut that gains
        most for its tiles until none does, and then goes downhill from the best of those."""
        costs: dict[Tiling, float] = {}
        variants = 2 if len(self.distinct) <= FEW_KEYS else 1

        def cost_of(tiling: Tiling) -> float:
            return min(map(cost, self.arrangements(tiling)[:variants]))

        def costed(tilings: Iterable[Tiling]) -> list[Tiling]:
            fitting = [t for t in tilings if t.tiles == 1 or t.tiles * self.least_rows <= self.rows]
            new = [tiling for tiling in dict.fromkeys(fitting) if tiling not in costs]
            with ThreadPoolExecutor(self.threads) as pool:
                costs.update(zip(new, pool.map(cost_of, new), strict=True))
            return fitting

        (tiling,), worse = costed([Tiling()]), 0
        while worse < PATIENCE and (finer := costed(self._finer(tiling))):
            slopes = {
                t: (costs[t] - costs[tiling]) / math.log(t.tiles / tiling.tiles) for t in finer
            }
            tiling, coarser = min(finer, key=slopes.__getitem__), tiling
            worse = worse + 1 if costs[tiling] > costs[coarser] else 0
        # Where the first cuts gain by making groups at all, they say little about which key is best.
        costed(Tiling(banded=((name, bands),)) for name in self.distinct for bands in LONE_BANDS)
        tiling = min(costs, key=costs.__getitem__)
        while not is_late():
            near = min(costed(self._near(tiling)), key=costs.__getitem__, default=tiling)
            if costs[near] > costs[tiling] - LEAST_GAIN:
                break
            tiling = near
        costed(Tiling(unsorted=1 << bits) for bits in range(12))
        ranked = sorted(costs, key=lambda t: costs[t] + LEAST_GAIN * len(t.keys), reverse=True)
        return sorted({t.keys: t for t in ranked}.values(), key=ranked.index, reverse=True)

    def _finer(self, tiling: Tiling) -> Iterator[Tiling]:
        for name in (name for name in self.distinct if name not in dict(tiling.exact)):
            if name in tiling.keys or len(tiling.keys) < MAX_KEYS:
                yield _cut(tiling, name, 2)
                if name not in tiling.keys and 1 < (values := self.distinct[name]) <= FEW_VALUES:
                    yield replace(tiling, exact=(*tiling.exact, (name, values)))

    def _near(self, tiling: Tiling) -> Iterator[Tiling]:
        names = [name for name, _ in tiling.banded]
        yield from self._finer(tiling)
        yield from (_cut(tiling, name, step) for name in names for step in STEPS)
        yield from (
            _cut(_cut(tiling, a, 2 / 3), b, 3 / 2) for a, b in itertools.permutations(names, 2)
        )
        yield from (replace(tiling, unsorted=max(round(tiling.unsorted * s), 1)) for s in STEPS)
        for place in range(len(names) - 1):
            banded = list(tiling.banded)
            banded.append(banded.pop(place))
            yield replace(tiling, banded=tuple(banded))
        for name, cuts in tiling.banded:
            if 1 < (values := self.distinct[name]) <= FEW_VALUES:
                exact = replace(_cut(tiling, name, 1 / cuts), exact=(*tiling.exact, (name, values)))
                yield exact
                yield from (_cut(exact, other, cuts / values) for other in names if other != name)


def _cut(tiling: Tiling, name: str, factor: float) -> Tiling:
    """With so many times the bands of that key."""
    cuts = dict(tiling.banded)
    cuts[name] = round(cuts.get(name, 1) * factor)
    return replace(tiling, banded=tuple((key, count) for key, count in cuts.items() if count > 1))
