"""Saved results as tidy rows."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from typing import TextIO

from ..measure.outcomes import Status
from .records import Run


@dataclass(frozen=True)
class Row:
    machine: str
    commit: str
    dataset: str
    suite: str
    benchmark: str
    params: dict[str, str]
    value: float | None
    unit: str
    low: float | None
    high: float | None
    status: Status
    reason: str | None
    rounds: int
    cpu_seconds: float | None
    bytes_read: int | None
    rows: int
    threads: int
    quick: bool
    launcher: str
    dirty: bool
    finished: str
    libraries: dict[str, str]
    requests: int | None
    simulated: str | None  # the link that the case was timed over


def rows_of(run: Run) -> Iterator[Row]:
    estimated = run.estimates
    for case in run.cases:
        estimate = estimated.get(case.key)
        low, high = (estimate and estimate.interval()) or (None, None)
        yield Row(
            machine=run.machine_name,
            commit=run.commit,
            dataset=run.dataset.id,
            suite=case.suite,
            benchmark=case.benchmark,
            params=case.params,
            value=case.value,
            unit=case.unit,
            low=low,
            high=high,
            status=case.status,
            reason=case.reason,
            rounds=len(case.rounds),
            cpu_seconds=case.cpu_seconds,
            bytes_read=case.bytes_read,
            rows=case.details.get("rows", run.dataset.rows),
            threads=run.threads,
            quick=run.quick,
            launcher=run.launcher,
            dirty=bool(run.changes),
            finished=run.finished,
            libraries=run.libraries,
            requests=case.details.get("requests"),
            simulated=case.simulated,
        )


def write_json(rows: Iterable[Row], stream: TextIO) -> None:
    json.dump([asdict(row) for row in rows], stream, indent=1)
    stream.write("\n")


def write_csv(rows: Iterable[Row], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, vars(row).values()) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
