"""What one attempt at one case gives."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from ..errors import Failed, Unsupported, UserError, WrongAnswer, is_disk_full

Status = Literal["ok", "failed", "wrong", "skipped"]


class Details(TypedDict, total=False):
    """What a case tells besides its value. It is published, so it holds none of the table's."""

    rows: int  # of the table that the case ran on
    generated: str  # what that table holds, if nothing of the run's dataset
    sql: str  # a user's query, without its values
    files: int
    guess: str
    # From a footer
    codec: str
    group_rows: int
    chunks: int
    format_version: str
    page_version: int | None
    page_index: bool
    bloom_filter: bool
    values: int
    page_values: int
    page_bytes: int
    # Row groups' ranges and a filter's, as ranks
    kept: list[bool]
    least: list[float]
    greatest: list[float]
    asked: list[float]
    # From a cluster
    workers: int
    executors: int  # of Spark, if they are processes of their own
    partitions: int
    columns: int
    rows_read: int
    answer: int
    # From object storage
    link: str  # if that was simulated
    requests: int
    listings: int


@dataclass(frozen=True)
class Load:
    seconds: float
    others: float  # CPU seconds that went to other programs meanwhile


@dataclass
class Outcome:
    status: Status = "ok"
    reason: str | None = None  # it is published, and so is in our own words
    detail: str | None = None  # for the terminal
    process: str = ""  # before it is run: cases with the same name here may share one
    value: float | None = None  # what it tracked
    exact: bool = False
    samples: list[float] = field(default_factory=list)  # seconds for a call
    together: str = ""  # the same for the cases that were timed side by side in this round
    number: int | None = None  # of calls in a sample
    cpu_seconds: float | None = None
    bytes_read: int | None = None
    load: Load | None = None
    details: Details = field(default_factory=Details)
    cost: float = 0  # seconds, all told


def outcome_of(attempt: Callable[[], Outcome]) -> Outcome:
    try:
        return attempt()
    except Unsupported as error:
        return Outcome("skipped", str(error), error.detail)
    except WrongAnswer as error:
        return Outcome("wrong", str(error))
    except Failed as error:
        return Outcome("failed", str(error))
    except KeyboardInterrupt, UserError:
        raise
    except BaseException as error:  # a Polars panic is no Exception
        if is_disk_full(error):
            raise
        return Outcome("failed", f"The case raised {type(error).__name__}", traceback.format_exc())


def other_cores(outcomes: Iterable[Outcome], least_seconds: float) -> float | None:
    """What other programs used, on average. The kernel counts in ticks of 10 ms, so too short a
    time tells nothing."""
    loads = [outcome.load for outcome in outcomes if outcome.load]
    seconds = sum(load.seconds for load in loads)
    if seconds < least_seconds:
        return None
    return max(0.0, sum(load.others for load in loads) / seconds)
