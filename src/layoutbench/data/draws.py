"""Random columns that are the same on every platform and with every version of NumPy.

Only a bit generator's raw output is promised never to change, so every distribution is built from
that, in integer arithmetic.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
STEPS = 1 << 16


class Draws:
    """Each method draws a new column of `rows` values."""

    def __init__(self, rows: int, *seed: int) -> None:
        self.rows = rows
        self._bits = np.random.PCG64(seed)

    def raw(self) -> NDArray[np.uint64]:
        return self._bits.random_raw(self.rows)

    def below(self, limit: int | Ints) -> Ints:
        """Uniform from 0 to `limit` - 1, for a limit of up to 2**31."""
        return (self.raw() >> np.uint64(32)).astype(np.int64) * limit >> 32

    def chance(self, probability: float) -> Bools:
        return self.below(1 << 30) < int(probability * (1 << 30))

    def choice(self, weights: Mapping[int, int]) -> Ints:
        totals = np.cumsum(list(weights.values()), dtype=np.int64)
        picks = np.searchsorted(totals * STEPS // totals[-1], np.arange(STEPS), side="right")
        return np.array(list(weights), np.int64)[picks][self.below(STEPS)]

    def spread(self, quantiles: Mapping[float, int]) -> Ints:
        """Follow straight lines between the given quantiles, which run from 0 to 1."""
        steps = np.array([round(share * STEPS) for share in quantiles], np.int64)
        values = np.array(list(quantiles.values()), np.int64)
        step = np.arange(STEPS)
        part = np.searchsorted(steps, step, side="right") - 1
        rise = (step - steps[part]) * np.diff(values)[part] // np.diff(steps)[part]
        return (values[part] + rise)[self.below(STEPS)]
