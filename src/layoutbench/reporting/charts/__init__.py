"""Charts are values that say what to show. `charts.drawing` alone needs matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...measure.estimates import Estimate
from ..grid import Grid


@dataclass(frozen=True)
class Bars:
    """A bar for each label of the first axis, in a group for each label of the second."""

    title: str
    grid: Grid
    name_engines: bool = False  # where the engine differs from bar to bar, and is no axis
    at_least: Sequence[str] = ()  # labels whose value is only a lower bound
    key: str = ""  # what its marks mean


@dataclass(frozen=True)
class Lines:
    """A line for each label of the second axis, over the first, whose labels are numbers."""

    title: str
    grid: Grid
    x_label: str


@dataclass(frozen=True)
class Matrix:
    """Words in rows and columns. Those in `bad` are marked."""

    title: str
    grid: Grid
    cells: dict[str, dict[str, str]]
    bad: Sequence[str] = ()


@dataclass(frozen=True)
class Frontier:
    """Time against size, with the points that nothing beats on both joined."""

    title: str
    grid: Grid  # the sizes
    times: Grid


@dataclass(frozen=True)
class Ranges:
    """Each row group's range against the range asked for, from the details of `GroupsToRead`."""

    title: str
    grid: Grid


@dataclass(frozen=True)
class Trend:
    """Each engine's times over runs."""

    title: str
    runs: list[str]
    index: dict[str, list[float]]
    steps: list[int]  # the largest first, which is named first where they crowd


@dataclass(frozen=True)
class Gains:
    """Ratios of very different sizes, each under a heading and a line of detail."""

    title: str
    gains: dict[str, Estimate]


Chart = Gains | Bars | Lines | Matrix | Frontier | Ranges | Trend
