"""The room and the time that a run needs, and which of its files are on the disk at once."""

import math
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..cases.case import BoundCase
from ..data.cache import discard
from ..data.dataset import SIZE_SAMPLE_ROWS
from ..data.variants import Head
from ..engines.queries import Edit, Scan, Sql, Write
from ..layouts.folders import Folder
from ..layouts.parquet import Parquet
from ..layouts.partitioned import Partitioned
from ..layouts.table_formats import TableFormat
from ..layouts.text import Text
from ..libraries import runs_on_jvm
from ..measure.outcomes import Outcome, outcome_of
from ..storage.files import remove, require_space, size_of
from ..storage.location import Location
from ..storage.workspace import Workspace
from ..units import format_bytes
from .case_ids import benchmark_of, suite_of

# Past this, suites take turns on the disk. A hosted CI runner has 14 GB in all.
MOST_FILE_BYTES = 5_000_000_000
USABLE_SHARE = 0.8  # of the free space, since sizes are estimates
# Estimates take two seconds, which a short run is spared if it has this much room.
MOST_BYTES_A_BYTE, FOOTERS_BYTES = 50, 1_000_000_000
SHORT_FULL_BYTES, SHORT_QUICK_BYTES = 50_000_000, 250_000_000  # of the table, in memory


class Rates(NamedTuple):
    """In seconds, fitted to whole runs on 2 cores."""

    case: float
    byte_read: float
    byte_written: float
    more_on_jvm: float  # for a case
    more_if_remote: float


FULL_RATES = Rates(0.3, byte_read=3.7e-9, byte_written=3.3e-9, more_on_jvm=10, more_if_remote=1)
QUICK_RATES = Rates(0.04, byte_read=1.2e-9, byte_written=3.3e-9, more_on_jvm=5, more_if_remote=0.5)


class DiskPlan:
    def __init__(
        self, cases: dict[str, BoundCase], done: Collection[str], workspace: Workspace, quick: bool
    ) -> None:
        self._workspace, self._cases, self._quick = workspace, cases, quick
        readers = {case.path: case for case in cases.values() if case.reads_a_file}
        self._built = {path: size_of(path) for path in readers if path.exists()}
        self._missing = {path: case for path, case in readers.items() if path not in self._built}
        free = shutil.disk_usage(workspace.derived).free
        table = max((case.dataset.memory_bytes() for case in readers.values()), default=0)
        self._is_short = (
            table < (SHORT_QUICK_BYTES if quick else SHORT_FULL_BYTES)
            and free > MOST_BYTES_A_BYTE * table + FOOTERS_BYTES
        )
        self._sizes = self._built | self._estimates()
        room = min(MOST_FILE_BYTES, USABLE_SHARE * (free + sum(self._built.values())))
        finished = set(done)
        self._parts = self._divided([c for c in cases if c not in finished], room)
        self._takes_turns = len(self._divided(list(cases), room)) > 1

    def forecast(self, timed: Collection[str] | None) -> str | None:
        """With the time, if it is given the cases that are timed."""
        if self._is_short:
            return None
        tables = {case.dataset.path for case in self._cases.values()}
        peak = max(map(self._needed, self._parts)) + sum(map(size_of, tables))
        needs = f"This needs about {format_bytes(peak)} of disk"
        if timed is None:
            return f"{needs}."
        minutes = math.ceil(self._seconds(timed) / 60)
        return f"{needs} and, on 2 cores, roughly {minutes} minute{'s' if minutes > 1 else ''}."

    def make_room(self) -> tuple[dict[str, BoundCase], list[str]]:
        """The cases whose files are to be built now, and those that must wait."""
        now, *later = self._parts
        built, wanted = self._built.keys(), self._files(now)
        unwanted = built - wanted if self._takes_turns and now else set()
        at_hand = self._bytes(built & wanted) + self._bytes(unwanted)
        needed = max(map(self._needed, self._parts))
        require_space(self._workspace.derived, needed - at_hand, "this run")
        for path in unwanted:
            discard(path)
        return {c: self._cases[c] for c in now}, [case_id for part in later for case_id in part]

    def _seconds(self, timed: Collection[str]) -> float:
        rates = QUICK_RATES if self._quick else FULL_RATES
        written = sum(case.dataset.memory_bytes() for case in self._missing.values())
        seconds = rates.byte_written * written
        for bound in (self._cases[case_id] for case_id in timed):
            seconds += rates.case + rates.byte_read * _bytes_touched(bound)
            if runs_on_jvm(bound.case.engine):
                seconds += rates.more_on_jvm
            if bound.case.conditions.remote:
                seconds += rates.more_if_remote
        return seconds

    def _divided(self, cases: list[str], room: float) -> list[list[str]]:
        """Each suite joins the first part that has room for it."""
        by_suite = defaultdict(list)
        for case_id in cases:
            by_suite[suite_of(case_id)].append(case_id)
        parts: list[list[str]] = [[]]
        for suite in by_suite.values():
            fitting = (p for p in parts if not p or self._needed(p + suite) <= room)
            if (part := next(fitting, None)) is None:
                parts.append(suite)
            else:
                part += suite
        return parts

    def _needed(self, part: list[str]) -> int:
        """Cases that change a file work on a copy, a benchmark's all at once."""
        copies: dict[str, int] = defaultdict(int)
        for case_id in part:
            if isinstance((case := self._cases[case_id]).query, Edit):
                copies[benchmark_of(case_id)] += self._sizes[case.path]
        return self._bytes(self._files(part)) + max(copies.values(), default=0)

    def _files(self, part: list[str]) -> set[Path]:
        return {self._cases[c].path for c in part if self._cases[c].reads_a_file}

    def _bytes(self, files: Iterable[Path]) -> int:
        return sum(self._sizes[path] for path in files)

    def _estimates(self) -> dict[Path, int]:
        if self._is_short:
            return dict.fromkeys(self._missing, 0)
        estimate = partial(_estimate_size, workspace=self._workspace)
        return {
            p: int(outcome_of(partial(estimate, c)).value or 0) for p, c in self._missing.items()
        }


def _bytes_touched(case: BoundCase) -> int:
    if not isinstance(case.query, Scan):
        return case.dataset.memory_bytes() if isinstance(case.query, Write | Sql) else 0
    return case.dataset.memory_bytes(None if isinstance(case.layout, Text) else case.query.inputs)


def _estimate_size(case: BoundCase, workspace: Workspace) -> Outcome:
    """Scaled up from the size of the first rows."""
    layout, probe = case.layout, workspace.scratch / "probe"
    if isinstance(layout, Partitioned):
        if case.dataset.cluster.storage:
            return Outcome()
        layout = layout.part
    if isinstance(layout, TableFormat):
        layout = layout.over
    if isinstance(layout, Folder):  # so many files of so few rows would be all footer
        layout = Parquet(group_rows=case.dataset.rows // layout.files + 1)
    sample = Head(SIZE_SAMPLE_ROWS).of(case.dataset)
    remove(probe)
    probe.parent.mkdir(exist_ok=True)
    layout.bind(sample).write(sample, Location.of(probe))
    return Outcome(value=size_of(probe) * case.dataset.rows // sample.rows)
