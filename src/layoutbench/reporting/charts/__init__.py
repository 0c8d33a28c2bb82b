"""Charts are values that say what to show. `charts.drawing` alone needs matplotlib."""

from dataclasses import dataclass

from ..grid import Grid


@dataclass(frozen=True)
class Bars:
    """A bar for each label of the first axis, in a group for each label of the second."""

    title: str
    grid: Grid
    engine: str | None = None  # whose colour to use, where no axis names one


@dataclass(frozen=True)
class Frontier:
    """Time against size, with the points that nothing beats on both joined."""

    title: str
    sizes: Grid
    times: Grid
    engine: str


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
    steps: list[int]


Chart = Bars | Frontier | Ranges | Trend
