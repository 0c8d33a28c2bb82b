"""Orders of rows. In each, rows that tie keep the source's order, and nulls come last."""

from collections.abc import Callable
from dataclasses import dataclass

Z_BITS = 16


@dataclass(frozen=True)
class SortKey:
    """As a footer declares it."""

    column: str
    descending: bool = False
    nulls_first: bool = False


@dataclass(frozen=True)
class Bands:
    """A coarse key: sort by the column, cut into bands of so many rows, and go on within each.

    Bands of whole row groups leave no group with the end of one and the start of the next.
    """

    column: str
    rows: int


@dataclass(frozen=True)
class SortedBy:
    keys: tuple[str | Bands, ...]

    def __init__(self, *keys: str | Bands) -> None:
        object.__setattr__(self, "keys", keys)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(key.column if isinstance(key, Bands) else key for key in self.keys)

    def renamed(self, name: Callable[[str], str]) -> SortedBy:
        return SortedBy(
            *(Bands(name(k.column), k.rows) if isinstance(k, Bands) else name(k) for k in self.keys)
        )

    def __str__(self) -> str:
        keys = (
            f"{k.column} in bands of {k.rows:,}" if isinstance(k, Bands) else k for k in self.keys
        )
        return "by " + ", then ".join(keys)


@dataclass(frozen=True)
class ZOrder:
    """By the interleaved bits of two columns' ranks, which keeps rows close in both."""

    first: str
    second: str

    @property
    def columns(self) -> tuple[str, ...]:
        return self.first, self.second

    def renamed(self, name: Callable[[str], str]) -> ZOrder:
        return ZOrder(name(self.first), name(self.second))

    def __str__(self) -> str:
        return f"in Z-order of {self.first} and {self.second}"


@dataclass(frozen=True)
class Shuffled:
    seed: int = 1

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def renamed(self, name: Callable[[str], str]) -> Shuffled:
        return self


Sorting = SortedBy | Shuffled | ZOrder
Order = Sorting | None  # None keeps the source's order
