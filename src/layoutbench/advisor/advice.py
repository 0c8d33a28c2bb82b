"""Advice as it is returned, printed and drawn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..measure.estimates import Estimate, roughly
from ..workload.kinds import Unusable

WRITERS: tuple[Literal["pyarrow", "polars", "duckdb"], ...] = ("pyarrow", "polars", "duckdb")
OUT, OUT_FOLDER = "OUT.parquet", "OUT"
AS_PLAIN_PARQUET = "your table as plain Parquet"


@dataclass(frozen=True)
class Measured:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> Measured:
        interval = roughly(estimate).interval()
        assert interval
        return cls(estimate.value, *interval)


@dataclass(frozen=True)
class Timing:
    """One kind of query in one engine, in seconds."""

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
    seconds: Measured  # the weighted geometric mean over kinds and engines


@dataclass(frozen=True)
class Candidate:
    """A file that the search timed. Its time is rough."""

    label: str
    bytes: int
    seconds: float
    predicted: float | None  # by the model, before it was written


@dataclass(frozen=True)
class KindOfQuery:
    query: int  # from 1
    sql: str  # an example
    masked: str  # without its values, for the page
    runs: int  # 0 if it isn't in the workload, and was timed because the input's order serves it
    unseen: bool  # whether it was proved on other values than the search's
    timings: list[Timing]  # the engine that it went worst in first


@dataclass(frozen=True)
class Alternative:
    """A faster layout that gives up a part of the goal."""

    name: str
    words: str
    bytes: int
    speedup: Measured  # over the input
    plan_path: Path


@dataclass(frozen=True)
class Recipe:
    """The layout as another writer can make it."""

    name: str
    label: str
    code: str
    loses: list[str]  # what it can't express
    path: Path


@dataclass(frozen=True)
class Advice:
    keep: bool  # whether nothing beat the input beyond the noise
    verdict: str
    cause: str
    command: list[str]  # that applies it
    dataset: str
    rows: int
    goal: str
    readers: str
    threads: int
    link: str | None  # if every time is from a simulated one
    in_bucket: bool  # whether it is from the user's
    rounds: int
    libraries: dict[str, str]
    workload: list[str]  # an example of each kind
    kinds: list[KindOfQuery]  # the slowest change first
    unusable: list[Unusable]
    default_workload: bool
    before: Contender
    after: Contender  # the best layout found, even where it isn't advised
    defaults: list[Contender]
    speedup: Measured
    timings: list[Timing]
    best: Timing
    worst: Timing
    alternatives: list[Alternative]
    layout: str  # in words
    why: list[str]
    notes: list[str]
    latest_saving: float | None  # the share of the bytes that newer encodings saved on a sample
    candidates: list[Candidate]
    plan: dict[str, Any]
    recipes: list[Recipe]
    code: str  # the first recipe's
    code_path: Path
    plan_path: Path
    page: Path
