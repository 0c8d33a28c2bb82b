"""Putting a sample in hundreds of orders. Ranks that are kept sort ten times faster than values."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.digest import raw
from ..layouts.order import Bands, SortedBy


class RankedSample:
    def __init__(self, sample: pa.Table, table_rows: int) -> None:
        self._sample, self._table_rows = sample, table_rows
        self.ranks = cache(self._ranks)

    def indices(self, order: SortedBy) -> np.ndarray:
        """A band takes the same share of the sample as it would of the table."""
        keys: list[np.ndarray] = []
        for key, column in zip(order.keys, order.columns, strict=True):
            keys.append(self.ranks(column))
            if isinstance(key, Bands):
                places = np.empty(rows := len(self._sample), np.int64)
                places[np.lexsort(keys[::-1])] = np.arange(rows)
                keys[-1] = _narrow(places * self._table_rows // rows // key.rows)
        return np.lexsort(keys[::-1])

    def _ranks(self, column: str) -> np.ndarray:
        return _narrow(pc.rank(raw(self._sample[column]), tiebreaker="dense").to_numpy())


def _narrow(numbers: np.ndarray) -> np.ndarray:
    """NumPy sorts 16 bits by radix."""
    return numbers.astype(np.min_scalar_type(numbers.max()))
