"""Advice as it is returned, printed and drawn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..measure.estimates import Estimate

WRITERS: tuple[Literal["pyarrow", "polars", "duckdb"], ...] = ("pyarrow", "polars", "duckdb")
AS_PLAIN_PARQUET = "your table as plain Parquet"


@dataclass(frozen=True)
class Measured:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Measured":
        interval = estimate.interval()
        assert interval
        return cls(estimate.value, *interval)


@dataclass(frozen=True)
class Timing:
    """One query in one engine, in seconds."""

    query: int  # from 1
    engine: str
    sql: str
    before: Measured
    after: Measured
    speedup: Measured


@dataclass(frozen=True)
class Contender:
    label: str
    bytes: int
    write_seconds: float | None  # one writing, from the prepared table; unknown for the input
    seconds: Measured  # the geometric mean over queries and engines


@dataclass(frozen=True)
class Candidate:
    """A file that the search timed. Its time is rough."""

    label: str
    bytes: int
    seconds: float


@dataclass(frozen=True)
class Advice:
    keep: bool  # whether nothing beat the input beyond the noise
    verdict: str
    dataset: str
    rows: int
    goal: str
    readers: str
    threads: int
    rounds: int
    libraries: dict[str, str]
    workload: list[str]
    masked_workload: list[str]  # without its values, for the page
    default_workload: bool
    before: Contender
    after: Contender  # the best layout found, even where it isn't advised
    defaults: list[Contender]
    speedup: Measured
    timings: list[Timing]
    best: Timing
    worst: Timing
    layout: str  # in words
    why: list[str]
    notes: list[str]
    latest_saving: float | None  # the share of the bytes that newer encodings saved on a sample
    candidates: list[Candidate]
    plan: dict[str, Any]
    code: str
    plan_path: Path
    page: Path
