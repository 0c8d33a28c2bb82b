"""Layouts: frozen values that say how a dataset is stored."""

import math
from dataclasses import dataclass
from typing import Literal

Codec = str  # a name, and a level where the codec has levels: "snappy", "zstd-3"


@dataclass(frozen=True)
class SortedBy:
    """Rows that tie keep the source's order."""

    column: str


@dataclass(frozen=True)
class Shuffled:
    seed: int = 1


Order = SortedBy | Shuffled | None  # None keeps the source's order


class Layout:
    @property
    def library(self) -> str:
        """What writes the file. Its version is part of the file's name."""
        return "pyarrow"

    @property
    def suffix(self) -> str:
        return f".{type(self).__name__.lower()}"


@dataclass(frozen=True)
class Csv(Layout):
    codec: Codec = "none"

    @property
    def suffix(self) -> str:
        return ".csv" if self.codec == "none" else ".csv.zst"


@dataclass(frozen=True)
class Parquet(Layout):
    codec: Codec = "zstd-3"
    order: Order = None
    group_rows: int = 131_072
    groups: int | None = None  # a number of equal row groups, in place of `group_rows`

    def rows_per_group(self, rows: int) -> int:
        return math.ceil(rows / self.groups) if self.groups else self.group_rows


@dataclass(frozen=True)
class Database(Layout):
    """One table, `t`, with each row's number as its primary key."""

    engine: Literal["sqlite", "duckdb"]

    @property
    def library(self) -> str:
        return self.engine

    @property
    def suffix(self) -> str:
        return f".{self.engine}"


def split_codec(codec: Codec) -> tuple[str, int | None]:
    name, _, level = codec.partition("-")
    return name, int(level) if level else None
