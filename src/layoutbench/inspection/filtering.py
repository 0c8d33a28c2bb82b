"""What a filter leaves of a file."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.parquet as pq

from ..parquet.filter_parser import parse_filter
from ..parquet.predicates import Clause
from ..parquet.pruning import Ranges, may_match, read_ranges

WIDE = 5  # a range is suspiciously wide when it is this many times the median group's


@dataclass(frozen=True)
class Pruning:
    filter: str
    kept: list[int]
    ruled_out: list[int]
    bytes_left: int  # of the row groups that are kept
    filter_bytes_left: int  # of the filter's own columns in them
    wide: dict[int, str]  # groups that a usual range of the named column would have ruled out
    # For each of the filter's columns, each group's least and greatest value where they are known.
    ranges: dict[str, list[tuple[str, str] | None]]


def prune(text: str, file: pq.ParquetFile) -> Pruning:
    where, footer = parse_filter(text), file.metadata
    columns = read_ranges(where, file)
    left = may_match(where, columns)
    kept = np.flatnonzero(left).tolist()

    def bytes_of(places: set[int]) -> int:
        return sum(
            footer.row_group(n).column(c).total_compressed_size for n in kept for c in places
        )

    own = {found.scale.position for found in columns.values() if found.scale}
    sizes = bytes_of(set(range(footer.num_columns))), bytes_of(own)
    with np.errstate(invalid="ignore"):  # a range may be infinite
        wide = {n: name for n, name in _kept_by_width(where, columns) if left[n]}
    ranges = {
        scale.leaf.path: [
            (scale.show(least), scale.show(greatest)) if known else None
            for least, greatest, known in zip(found.least, found.greatest, found.known, strict=True)
        ]
        for found in columns.values()
        if (scale := found.scale)
    }
    return Pruning(text, kept, np.flatnonzero(~left).tolist(), *sizes, wide, ranges)


def _kept_by_width(where: Clause, columns: dict[str, Ranges]) -> Iterator[tuple[int, str]]:
    """A stray value stretches one end of a range. Try each wide range at a usual width instead."""
    for name, ranges in columns.items():
        if not (ranges.scale and ranges.known.any()) or ranges.scale.kind in ("text", "boolean"):
            continue
        least, greatest = (
            np.where(ranges.known, end, 0) for end in (ranges.least, ranges.greatest)
        )
        usual = statistics.median_low((greatest - least)[ranges.known])
        wide = (greatest - least > WIDE * usual) & (usual > 0)
        for narrow in (
            replace(ranges, greatest=least + usual),
            replace(ranges, least=greatest - usual),
        ):
            wide &= ~may_match(where, columns | {name: narrow})
        yield from ((int(number), ranges.scale.leaf.path) for number in np.flatnonzero(wide))
