"""Keys that shrink a file by bringing equal values together, tried on a sample."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ..data.digest import raw
from ..data.kinds import is_time
from ..layouts.order import Order, SortedBy
from ..layouts.parquet import Parquet
from ..layouts.sorting import can_sort, sample_in_order
from .column_encodings import LIKE_STRONG_CODECS, EncodingChooser, chunk_bytes, size_with

LEAST_SAVING = 0.002  # for another key
MAX_TRIED_KEYS, KEPT_SHARE, LEAST_KEPT = 20, 0.7, 5
FINE = 100  # a key with more values than this scatters the other columns


class TieBreaker:
    def __init__(
        self,
        layout: Parquet,
        sample: pa.Table,
        table_rows: int,
        chooser: EncodingChooser,
    ) -> None:
        self._sample, self._chooser, self._table_rows = sample, chooser, table_rows
        self._layout = replace(layout, codec=LIKE_STRONG_CODECS, columns=(), bloom_filters=())
        free = [field for field in sample.schema if can_sort(field.type)]
        self._distinct = {
            f.name: pc.count_distinct(raw(sample[f.name]), "all").as_py() for f in free
        }
        weights = chunk_bytes(self._layout, sample)
        varied = [field.name for field in free if self._distinct[field.name] > 1]
        self._keys = sorted(varied, key=lambda name: -weights[name])[:MAX_TRIED_KEYS]
        # A time may serve as the last key, in place of the source's order.
        self._last: list[str] = []
        times = [[field.name] for field in free if is_time(field.type)][:2]
        self._last = min(
            [[], *times], key=lambda last: self._encoded(last)[1] * (1 + LEAST_SAVING * len(last))
        )
        self._keys = [name for name in self._keys if name not in self._last]

    def orders(self, deadline: float) -> list[Order]:
        """The smallest first. A fine key costs much at first and makes further keys cheap, so
        adding one key at a time never finds it. The best such key gets a search of its own."""
        layout, unsorted = self._encoded([])
        sizes = self._sizes(layout, [], self._keys, deadline)
        ranked = sorted(self._keys, key=sizes.__getitem__)
        fine = [name for name in ranked if self._distinct[name] > FINE]
        starts, found = list(dict.fromkeys(ranked[:1] + fine[:1])), []
        for number, key in enumerate(starts):
            now = self._chooser.clock()
            found.append(
                self._grown([key], ranked, now + (deadline - now) / (len(starts) - number))
            )
        if not found or found[0][0] > unsorted * (1 - LEAST_SAVING):
            found[:1] = [(unsorted, [])]
        return list(dict.fromkeys(self._order(keys) for _, keys in sorted(found)))

    def _grown(self, keys: list[str], left: list[str], deadline: float) -> tuple[int, list[str]]:
        """Add the key that shrinks the sample most, again and again."""
        layout, least = self._encoded(keys)
        while (
            left := [name for name in left if name not in keys]
        ) and self._chooser.clock() < deadline:
            left.sort(key=self._sizes(layout, keys, left, deadline).__getitem__)
            layout, size = self._encoded([*keys, left[0]])
            if size > least * (1 - LEAST_SAVING):
                break
            least, keys = size, [*keys, left[0]]
            left = left[: max(LEAST_KEPT, int(len(left) * KEPT_SHARE)) + 1]
        return least, keys

    def _sizes(
        self, layout: Parquet, keys: list[str], added: list[str], deadline: float
    ) -> dict[str, float]:
        def size(name: str) -> float:
            late = self._chooser.clock() > deadline
            return math.inf if late else size_with(layout, self._rows([*keys, name]))

        with ThreadPoolExecutor(self._chooser.threads) as pool:
            return dict(zip(added, pool.map(size, added), strict=True))

    def _encoded(self, keys: list[str]) -> tuple[Parquet, int]:
        return self._chooser.encoded(self._layout, self._rows(keys))

    def _rows(self, keys: list[str]) -> pa.Table:
        return sample_in_order(self._sample, self._order(keys), self._table_rows)

    def _order(self, keys: list[str]) -> SortedBy | None:
        """Keys with few values go first, which makes the longest runs."""
        every = [*sorted(keys, key=self._distinct.__getitem__), *self._last]
        return SortedBy(*every) if every else None
