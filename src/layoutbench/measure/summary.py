"""A case's value and spread, from one value for each process. Standard library only."""

import math
import statistics
from collections.abc import Sequence


def typical(rounds: Sequence[float]) -> float:
    return statistics.median(rounds)


def variance(rounds: Sequence[float]) -> float:
    """Of the logarithms, for noise is in proportion to the time."""
    return statistics.variance(map(math.log, rounds))
