"""Why one file is faster than another, from their footers."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..data.intake.listing import File
from ..data.intake.table import partition_values
from ..data.kinds import is_inside
from ..errors import UserError
from ..parquet.filter_parser import parse_filter
from ..parquet.footer import column_bytes
from ..parquet.predicates import AnyOf, Clause
from ..parquet.pruning import groups_left_by
from ..units import format_bytes
from ..workload.scans import Condition, TableScan, filtered_columns
from .trials import Trial

NOTABLE = 1.3
NOTABLE_SHARE = 0.02  # of the file


class Left(NamedTuple):
    """What statistics leave a scan to read."""

    groups: int
    all_groups: int
    share: float  # of the rows
    bytes: int

    def __str__(self) -> str:
        return f"{self.groups:,} of {self.all_groups:,} row groups ({format_bytes(self.bytes)})"


def cause(before: Trial, after: Trial, kinds: list[tuple[int, list[TableScan]]]) -> str:
    """One sentence. `kinds` have their runs, and the scans of an example."""
    parts = []
    if before.stored.format != "parquet":
        parts.append("a query reads only its own columns, where it had to parse all of the CSV")
    scans = [(runs, scan) for runs, found in kinds if runs for scan in found]
    if len(before.paths) > NOTABLE * len(after.paths):
        parts.append(
            f"{len(before.paths):,} files become {len(after.paths):,}, and each costs a footer"
        )
    filtered = filtered_columns(scan for _, scan in scans)
    if times := sorted((_int96(before) - _int96(after)).intersection(filtered)):
        parts.append(f"{', '.join(times)} was INT96, which has no statistics")
    old, new = (_typical_share(trial, scans) for trial in (before, after))
    if new and (old or 1) > NOTABLE * new:
        order = (
            f"in order of {', '.join(after.order.columns)}" if after.order else "in these groups"
        )
        then = f", not {old:.0%}" if old else ""
        parts.append(f"{order}, statistics leave a typical query {new:.1%} of the rows{then}")
    if layout := after.layout:
        read = {name for _, scan in scans for name in scan.columns}
        queried = [c for c in layout.columns if any(is_inside(c.path, name) for name in read)]
        if bare := sum(column.codec == "none" for column in queried):
            parts.append(
                f"there is no codec to undo in {bare} of the {len(queried)} queried columns"
            )
        if layout.bloom_filters:
            parts.append(f"Bloom filters rule out groups for {', '.join(layout.bloom_filters)}")
    parts = parts or [
        "the columns’ encodings and codecs, and the size of the groups, suit it better"
    ]
    return f"Why: {'; '.join(parts)}."


def reasons(before: Trial, after: Trial, scans: Mapping[int, list[TableScan]]) -> Iterator[str]:
    """For each kind by its number, and then for the file's size."""
    for number, (scan, *others) in sorted(scans.items()):
        if not others and (now := _left(after, scan)):
            then = _left(before, scan)
            yield f"Query {number} has {now} to read{f', against {then}' if then else ''}."
    old, new = _column_bytes(before), _column_bytes(after)
    if moves := sorted((new[path] - old[path], path) for path in new if path in old):
        for word, (moved, path) in zip(("shrinks", "grows"), moves[:1] + moves[-1:], strict=False):
            if abs(moved) > NOTABLE_SHARE * before.bytes and (moved < 0) == (word == "shrinks"):
                yield f"{path} {word} most: from {format_bytes(old[path])} to {format_bytes(new[path])}."


def _typical_share(trial: Trial, scans: list[tuple[int, TableScan]]) -> float | None:
    known = [
        (runs, left.share) for runs, scan in scans if (left := _left(trial, scan)) and left.share
    ]
    total = sum(runs for runs, _ in known)
    return math.prod(share ** (runs / total) for runs, share in known) if known else None


def _column_bytes(trial: Trial) -> Counter[str]:
    return sum(map(Counter, map(column_bytes, trial.footers)), Counter())


def _int96(trial: Trial) -> set[str]:
    return {
        leaf.path for f in trial.footers[:1] for leaf in f.schema if leaf.physical_type == "INT96"
    }


def _left(trial: Trial, scan: TableScan) -> Left | None:
    def all_of(conditions: tuple[Condition, ...]) -> Clause:
        return tuple(parse_filter(condition.sql) for condition in conditions)

    if not (footers := trial.footers):
        return None
    files = [File(Path(name), "parquet", Path(name).parent) for name in trial.stored.files]
    kept: Sequence[Sequence[int]] = [range(footer.num_row_groups) for footer in footers]
    try:
        if where := tuple(AnyOf(tuple(map(all_of, sides))) for sides in scan.filters):
            kept = groups_left_by(where, footers, partition_values(files))
    except UserError:  # an engine may yet make a range of it, so the count would be a guess
        return None
    groups = [f.row_group(n) for f, numbers in zip(footers, kept, strict=True) for n in numbers]
    chunks = (group.column(n) for group in groups for n in range(group.num_columns))
    read = (c for c in chunks if any(is_inside(c.path_in_schema, name) for name in scan.columns))
    share = sum(group.num_rows for group in groups) / sum(footer.num_rows for footer in footers)
    every = sum(footer.num_row_groups for footer in footers)
    return Left(len(groups), every, share, sum(chunk.total_compressed_size for chunk in read))
